"""The figures that `status` prints and the page shows."""

from typing import NamedTuple

from otto.graph.findings import Finding
from otto.graph.graph import Graph
from otto.laws import LAWS
from otto.operations.boot_files import BootFile, boot_files
from otto.operations.booting import Cost, heaviest, payload_of, text_cost
from otto.operations.checking import all_findings
from otto.operations.code_check import CodeCheck
from otto.operations.host_loads import HostLoad, host_loads
from otto.render.budget import Payload
from otto.store.lock import unfinished
from otto.usage.verdicts import Usage


class Overview(NamedTuple):
    """What a graph costs and needs. The findings are those of `validate --check`."""

    payload: Payload
    boot: Cost
    files: list[BootFile]
    loads: list[HostLoad]
    findings: list[Finding]
    usage: Usage
    notices: list[str]


def overview_of(graph: Graph) -> Overview:
    code = CodeCheck()
    payload = payload_of(graph, code=code)
    findings = all_findings(graph, list(LAWS), code=code)
    usage = Usage(graph)
    loads = host_loads(graph)
    return Overview(
        payload=payload,
        boot=heaviest(loads) if graph.layout.is_project else text_cost(payload.text),
        files=boot_files(graph, payload),
        loads=loads,
        findings=findings,
        usage=usage,
        notices=usage.notices + unfinished(graph.root) + code.notices,
    )
