"""Messy memories in the layouts of other tools. All of it is fiction."""

import os

from support import TOKEN, Folder, day

LONG = "".join(
    f"## Part {n}\n\n" + f"Paragraph {n} of the long design note. " * 150 + "\n\n" for n in range(9)
)
ONE_SECTION = "# Log dump\n\n" + "".join(
    f"- Item {n} was checked and found in order.\n" for n in range(900)
)


def claude_code(root):
    files = {
        "MEMORY.md": (
            "# Memory\n\n- [Role](user_role.md) — who the user is\n"
            "- [Tests](feedback_tests.md) — run them first\n- [Freeze](project%20freeze.md)\n"
            "- [Old](project_old.md)\n- [Gone](deleted.md)\n- Longer notes are in `design/`\n"
            "- See [the plan](docs/plan.md), [README](README.md) and [x](../../x.md)\n"
        ),
        "user_role.md": (
            "---\nname: User role\ndescription: Runs a ferry's bookings\nmetadata: \n"
            "  type: user\n  originSessionId: 7f3a\n---\nPrefers short answers. [[Tests First]]\n"
        ),
        "feedback_tests.md": (
            "---\nname: tests-first\ndescription: Rule: run tests first, as in PR #12\ntype: feedback\n"
            "---\nSee [[user_role]], reference_db.md and [[never-written]].\n"
        ).replace("\n", "\r\n"),
        "project freeze.md": (
            f"---\nname: freeze\ndescription: {'A merge freeze is on. ' * 30}\nmetadata:\n"
            f"  type: project\n  modified: {day(1)}T10:00:00Z\n---\nNo merges.\n"
        ),
        "project_old.md": "---\nname: old\ndescription: Undated\ntype: project\ntier: gold\n---\nPlans.\n",
        "reference_db.md": (
            f"---\nname: old\ntags: [open,\nupdated: last week\n---\nKey: {TOKEN}\n"
            "<<<<<<< HEAD\nPort 5432\n=======\nPort 6432\n>>>>>>> main\n"
        ),
        "design/long.md": LONG,
        "design/dump.md": ONE_SECTION + "\n" + "x" * 30_000 + "\n",
        "stray.md": "Nothing points here. Café.\n".encode("cp1252"),
        "stray-too.md": "---\nA rule, some text and another rule\n---\n".encode("utf-16"),
    }
    return _folder(root, files)


def openclaw(root):
    files = {
        "SOUL.md": f"Not memory, so never read: {TOKEN}",
        "skills/a/SKILL.md": "[[not-read]]",
        "MEMORY.md": (
            "# MEMORY\n\nKept by the agent.\n\n## Preferences\n- 用中文回答\n\n"
            f"## Current status ({day(2)})\n- Moving the server\n\n## Todo\n- Undated\n\n"
            "## Lessons\n\n### Port 80 is taken\nUse 8080. See [[#Contacts]].\n\n"
            "## 2026-02-03 outage\nThe disk filled.\n\n## Contacts\nSee [[SOUL]] and [[servers]].\n"
        ),
        "memory/2026-12-24-0905.md": (
            "# Session: 2026-12-24 09:05:00\n\n- **Session Key**: agent:main:main\n\n"
            'user: "Use port 8080.\\nNot 80."\nassistant: "[[reply_to_current]] Noted."\n'
        ),
        "memory/2026-12-23.md": (
            "- 今天迁移了数据库\n\n## Light Sleep\n<!-- openclaw:dreaming:light:start -->\n"
            "- Candidate: zeppelin [[dreamt]]\n<!-- openclaw:dreaming:light:end -->\n- Awake\n"
        ),
        "memory/diary/2026/daily/2026-02-08.md": "- Diary entry\n",
        "memory/diary/2026/weekly/2026-W06.md": "- The week\n",
        "memory/briefings/2026-12-24.md": "- Weather: [[no-such-note]]\n",
        "memory/servers.md": "The gateway is in the cupboard.\n",
        "memory/dreaming/rem/2026-12-24.md": "A zeppelin dream\n",
        "DREAMS.md": "More zeppelins\n",
    }
    return _folder(root, files)


def fractal(root):
    files = {
        "config.yaml": "version: 0.1\n",
        "indexes/aliases.yaml": "{}\n",
        "templates/node/index.md": "# {{title}}\n",
        "root/index.md": "---\ntitle: Root\nsummary: The ferry's projects\n---\n[Billing](../projects/billing/index.md)\n",
        "root/state.md": f"---\nlast_updated: {day(1)}T08:00:00.0000000+00:00\n---\n## Current Objective\nShip.\n",
        "projects/billing/index.md": "---\ntitle: Billing\naliases: [pay]\n---\nInvoices and refunds.\n",
        "projects/billing/state.html": (
            "<html><style>p{color:red}</style>\n<h2>Current Objective</h2>\n"
            "<p>Retries are <b>capped</b> at 3 &amp; logged.</p></html>\n"
        ),
        "projects/billing/timeline.md": "- 2026-11-02: started\n",
        "projects/billing/decisions.md": (
            "<!-- fractalmem-placeholder: scaffold -->\n## Decision d1\n"
            '<!-- fractalmem-decision: {"Id":"d1","Status":"active"} -->\nNo cash.\n'
        ),
        "projects/billing/children/tax/index.md": "---\naliases: [pay]\n---\nTax.\n",
        "projects/billing/artifacts/report/index.html": "<p>A report</p>",
    }
    return _folder(root, {f".fractal-memory/{path}": text for path, text in files.items()})


def vault(root):
    files = {
        ".obsidian/app.json": "{}",
        "Home.md": (
            f"[[{root.name}/work/Setup]] [[the label|Ideas]] ![[plan one.png]] ![p](img/plan%20one.png)\n"
            "[[Ideas#Later\\|later]] [s](Ideas.md) [[Not Yet]] [[CON]]\n"
        ),
        "work/Setup.md": "---\ntags:\n  - work\nanchor: &a b\naliases: Home\n---\nWork setup. [[Todo]]\n",
        "work/Todo.md": "Work list\n",
        "house/Setup.md": "House setup. [[Todo]]\n",
        "house/Todo.md": "House list\n",
        "deep/Ideas.md": "# Ideas\n\n## Later\nSome day.\n",
        "CON.md": "A name that Windows keeps\n",
        "Empty.md": "",
        "Daily/2026-03-04.md": "- A day\n",
        "Templates/Day.md": "---\ndate: {{date}}\n---\n[[{{yesterday}}]] [[Weekly review]]\n",
        "img/plan one.png": b"\x89PNG\0",
    }
    if os.name == "nt":  # where CON.md is the console
        del files["CON.md"]
        files["Home.md"] = files["Home.md"].replace(" [[CON]]", "")
    return _folder(root, files)


def _folder(root, files):
    folder = Folder(root)
    for path, content in files.items():
        folder.write(path, content)
    return folder
