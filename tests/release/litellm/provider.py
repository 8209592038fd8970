"""A model provider on loopback, for OpenAI's two APIs and Anthropic's. It says what it is told."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.will_say("")

    def will_say(self, text, name=None, **args):
        """With a `name`, it also calls that tool."""
        self.text, self.name, self.arguments, self.requests = text, name, json.dumps(args), []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        api = {"completions": _chat, "messages": _anthropic, "responses": _responses}
        whole, events = api[self.path.partition("?")[0].rpartition("/")[2]](self.server)
        self.send_response(200)
        kind = "text/event-stream" if request.get("stream") else "application/json"
        self.send_header("Content-Type", kind)
        self.end_headers()
        if not request.get("stream"):
            self.wfile.write(json.dumps(whole).encode())
            return
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if "choices" in whole:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def _pieces(text):
    return [text[at : at + 4] for at in range(0, len(text), 4)]


def _chat(said):
    message = {"role": "assistant", "content": said.text or None}
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(said.text))]
    if said.name:
        call = {"id": "c9", "type": "function"}
        message["tool_calls"] = [
            call | {"function": {"name": said.name, "arguments": said.arguments}}
        ]
        parts = [call | {"function": {"name": said.name, "arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in _pieces(said.arguments)]
        deltas += [{"tool_calls": [part | {"index": 0}]} for part in parts]
    head = {"id": "r1", "created": 1, "model": "mock", "object": "chat.completion.chunk"}
    end = {"index": 0, "finish_reason": "tool_calls" if said.name else "stop"}
    choices = [*({"index": 0, "delta": delta} for delta in deltas), end | {"delta": {}}]
    whole = head | {"object": "chat.completion", "choices": [end | {"message": message}]}
    return whole, [head | {"choices": [choice]} for choice in choices]


def _anthropic(said):
    blocks = []
    if said.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(said.text)]
        blocks.append(({"type": "text", "text": ""}, deltas, {"text": said.text}))
    if said.name:
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in _pieces(said.arguments)]
        empty = {"type": "tool_use", "id": "c9", "name": said.name, "input": {}}
        blocks.append((empty, deltas, {"input": json.loads(said.arguments)}))
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": "r1", "type": "message", "role": "assistant", "model": "mock", "usage": usage}
    end = {"stop_reason": "tool_use" if said.name else "end_turn", "stop_sequence": None}
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, (empty, deltas, _) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}]
    return head | end | {"content": [empty | rest for empty, _, rest in blocks]}, events


def _responses(said):
    items = []
    if said.text:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        item = {"type": "message", "id": "m1", "role": "assistant", "content": content}
        items.append((item, {"content": []}, "output_text", said.text))
    if said.name:
        item = {"type": "function_call", "id": "f1", "call_id": "c9", "name": said.name}
        item["arguments"] = said.arguments
        items.append((item, {"arguments": ""}, "function_call_arguments", said.arguments))
    head = {"id": "r1", "object": "response", "created_at": 1, "model": "mock", "output": []}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    output = [item | {"status": "completed"} for item, *_ in items]
    whole = head | {"status": "completed", "usage": usage, "output": output}
    events = [{"type": "response.created", "response": head | {"status": "in_progress"}}]
    for index, (item, empty, kind, text) in enumerate(items):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events.append(place | {"type": "response.output_item.added", "item": item | empty})
        events += [place | {"type": f"response.{kind}.delta", "delta": p} for p in _pieces(text)]
        events.append(place | {"type": "response.output_item.done", "item": output[index]})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]
