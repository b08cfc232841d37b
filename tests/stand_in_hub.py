"""As much of the Hub's HTTP interface as pushing and loading need, in memory."""

import base64
import hashlib
import json
import re
from urllib.parse import unquote, urlsplit

COMMIT = "a" * 40
TOKEN = "hf_stand_in"


class StandInHub:
    def __init__(self):
        self.files, self.private = {}, {}

    def __call__(self, method, path, body, headers):
        path, address = unquote(urlsplit(path).path), f"http://{headers['Host']}"
        if path == "/api/validate-yaml":
            return 200, {"errors": [], "warnings": []}
        if path == "/api/repos/create":
            if headers.get("Authorization") != f"Bearer {TOKEN}":
                return 403, {"error": "no write access"}
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            self.files.setdefault(name, {})
            self.private[name] = asked.get("private", asked.get("visibility") == "private")
            return 200, {"url": f"{address}/{'datasets/' * (asked.get('type') == 'dataset')}{name}"}
        match = re.fullmatch(r"(?:/api/\w+|/datasets)?/([^/]+/[^/]+)(?:/([\w-]+)/[^/]+/?(.*))?", path)
        if not match or match[1] not in self.files:
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        name, action, rest = match.groups()
        return self._repository(name, action, rest, body, address)

    def _repository(self, name, action, rest, body, address):
        files = self.files[name]
        if action == "preupload":
            asked = json.loads(body)["files"]
            return 200, {
                "files": [{"path": own["path"], "uploadMode": "regular", "shouldIgnore": False} for own in asked]
            }
        if action == "commit":
            for entry in map(json.loads, body.splitlines()):
                if entry["key"] == "file":
                    files[entry["value"]["path"]] = base64.b64decode(entry["value"]["content"])
            return 200, {"commitUrl": f"{address}/{name}/commit/{COMMIT}", "commitOid": COMMIT}
        if action in (None, "revision"):
            return 200, {"id": name, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]}
        if action == "resolve" and rest in files:
            return 200, files[rest], {"ETag": hashlib.sha1(files[rest]).hexdigest(), "X-Repo-Commit": COMMIT}
        entries = [{"type": "file", "path": path, "size": len(data), "oid": COMMIT} for path, data in files.items()]
        if action == "tree" and not rest:
            folders = {path.rpartition("/")[0] for path in files} - {""}
            return 200, entries + [{"type": "directory", "path": path, "oid": COMMIT} for path in folders]
        if action == "tree" and (inside := [own for own in entries if own["path"].startswith(f"{rest}/")]):
            return 200, inside
        if action == "paths-info":
            return 200, [own for own in entries if own["path"] in unquote(body.decode())]
        return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}
