# The public names, for type checkers and editors. `__init__.py` imports each on first use.

from otto.commands.boot import Boot as Boot
from otto.commands.common.memory import Memory as Memory
from otto.commands.common.overview import BootFile as BootFile
from otto.commands.dream import Dream as Dream
from otto.commands.handoff import Handoff as Handoff
from otto.commands.import_ import Imported as Imported
from otto.commands.init import Started as Started
from otto.commands.ledger import Claim as Claim
from otto.commands.ledger import Claims as Claims
from otto.commands.librarian import Rank as Rank
from otto.commands.librarian import Shelf as Shelf
from otto.commands.nodes import Node as Node
from otto.commands.nodes import parse as parse
from otto.commands.read import Neighbour as Neighbour
from otto.commands.read import Reading as Reading
from otto.commands.recent import Change as Change
from otto.commands.recent import Recent as Recent
from otto.commands.replay import GotchaScore as GotchaScore
from otto.commands.replay import Replay as Replay
from otto.commands.search import Hit as Hit
from otto.commands.search import Hits as Hits
from otto.commands.servers.memory_tool import MemoryTool as MemoryTool
from otto.commands.status import Status as Status
from otto.commands.trip import Fired as Fired
from otto.commands.trip import Tripped as Tripped
from otto.commands.undo import History as History
from otto.commands.undo import PastWrite as PastWrite
from otto.commands.validate import Validation as Validation
from otto.commands.view import Page as Page
from otto.commands.wrap import Wrapped as Wrapped
from otto.edits.importing.bans import Offer as Offer
from otto.edits.importing.booting import KeptFile as KeptFile
from otto.edits.importing.pieces import LeftBehind as LeftBehind
from otto.edits.importing.plan import ImportedSection as ImportedSection
from otto.edits.importing.plan import Placed as Placed
from otto.edits.importing.plan import Unloaded as Unloaded
from otto.edits.writer import Written as Written
from otto.errors import OttoError as OttoError
from otto.graph.host_loads import HostLoad as HostLoad
from otto.hosts.installed import WiredHost as WiredHost
from otto.recall.frames import Context as Context
from otto.recall.frames import Source as Source
from otto.sleep.proposals import Proposal as Proposal
from otto.sleep.proposals import Quote as Quote
from otto.text.lines import Cost as Cost
from otto.text.problems import Finding as Finding
from otto.tripwires.proposals import Recurring as Recurring
from otto.tripwires.replay import Break as Break
from otto.usage.librarian import Stops as Stops

__all__: list[str]
__version__: str
