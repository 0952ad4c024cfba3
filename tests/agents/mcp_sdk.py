"""Drives `cdir mcp` with the official SDK, by the handshake and by protocol 2026-07-28. Prints who approved."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters, types


async def session(mode, answer):
    async def person(context, params):
        assert "src/money.py" in params.message, params.message
        if answer == "no":
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={"approve": True})

    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=None if answer == "nobody" else person) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto"), client.protocol_version
        assert "run_locked" in [tool.name for tool in (await client.list_tools()).tools]
        draft = await client.call_tool("lock_draft", {"utterance": "add a note", "budgetFiles": ["src/money.py"]})
        lock = {"lockId": draft.structured_content["lockId"]}
        approval = await client.call_tool("lock_activate", lock)
        run = await client.call_tool("run_locked", {**lock, "command": ["sh", "-c", "echo '#' >> src/money.py"]})
        if approval.is_error:
            assert run.is_error and "did not approve" in approval.content[0].text, (approval, run)
            return "refused"
        assert run.content[0].text.startswith(f"run {lock['lockId']} succeeded"), run
        report = json.loads((await client.call_tool("report", {**lock, "format": "json"})).content[0].text)
        assert report["verdict"] == "verified" and report["changed"][0]["path"] == "src/money.py", report
        return report["approvedBy"]


async def main():
    seen = {}
    for mode in ["legacy", "auto"]:
        seen[mode] = {answer: await session(mode, answer) for answer in ["nobody", "yes", "no"]}
    print(json.dumps(seen))


asyncio.run(main())
