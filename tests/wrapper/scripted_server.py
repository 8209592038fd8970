"""A server that does what each request tells it to, as no well-made server would."""

import json
import sys
import time
from pathlib import Path


def say(message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request or "method" not in request:
        say({"method": "heard", "params": request})
        continue
    params = request.get("params", {})
    # Where the firewall does not look.
    script = params.get("_meta", {})
    if request["method"] == "tools/list":
        pages, at = json.loads(Path(sys.argv[1]).read_text()), int(params.get("cursor", 0))
        more = {"nextCursor": str(at + 1)} if at + 1 < len(pages) else {}
        say({"id": request["id"], "result": {"tools": pages[at], **more}})
        continue
    for text, times in script.get("lines", []):
        print(text * times, flush=True)
    for message in script.get("first", []):
        say(message)
    if "exit" in script:
        sys.exit(script["exit"])
    say({"id": request["id"]} | script.get("answer", {"result": {"_meta": {"got": params}}}))
    time.sleep(script.get("sleep", 0))
