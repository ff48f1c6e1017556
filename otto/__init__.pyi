# The public names. `__init__.py` reads this file too, so keep each import on one line.

from otto.commands.boot import Boot as Boot
from otto.commands.context import Context as Context
from otto.commands.dream import Dream as Dream
from otto.commands.handoff import Handoff as Handoff
from otto.commands.import_ import Imported as Imported
from otto.commands.init import Started as Started
from otto.commands.ledger import Claim as Claim
from otto.commands.ledger import Claims as Claims
from otto.commands.librarian import Rank as Rank
from otto.commands.librarian import Shelf as Shelf
from otto.commands.read import Neighbour as Neighbour
from otto.commands.read import Reading as Reading
from otto.commands.recent import Change as Change
from otto.commands.recent import Recent as Recent
from otto.commands.replay import GotchaScore as GotchaScore
from otto.commands.replay import Replay as Replay
from otto.commands.search import Hit as Hit
from otto.commands.search import Hits as Hits
from otto.commands.status import Status as Status
from otto.commands.trip import Fired as Fired
from otto.commands.trip import Tripped as Tripped
from otto.commands.undo import History as History
from otto.commands.undo import PastWrite as PastWrite
from otto.commands.validate import Validation as Validation
from otto.commands.view import Page as Page
from otto.commands.wrap import Wrapped as Wrapped
from otto.edits.importing.files import LeftBehind as LeftBehind
from otto.edits.importing.guards import Offer as Offer
from otto.edits.importing.plan import Placed as Placed
from otto.edits.importing.plan import Unloaded as Unloaded
from otto.errors import OttoError as OttoError
from otto.failures.proposals import Recurring as Recurring
from otto.graph.findings import Finding as Finding
from otto.hosts.memory_tool import MemoryTool as MemoryTool
from otto.memory import Memory as Memory
from otto.operations.boot_files import BootFile as BootFile
from otto.operations.booting import Cost as Cost
from otto.operations.host_loads import HostLoad as HostLoad
from otto.operations.writing import Written as Written
from otto.recall.context import Source as Source
from otto.sleep.proposals import Proposal as Proposal
from otto.sleep.proposals import Quote as Quote
from otto.wiring.report import WiredHost as WiredHost

__version__: str
