"""The steps that commands, hooks and the viewer share. They print nothing."""
