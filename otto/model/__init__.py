"""The optional model: any server that speaks OpenAI's protocol. Nothing else calls out."""
