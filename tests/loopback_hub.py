"""An in-memory Hub server on the loopback interface."""

import base64
import hashlib
import json
import math
import os
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_" + "loopback" * 4
HUB_VARIABLE_PREFIXES = ("HF_", "HUGGINGFACE_", "HUGGING_FACE_", "TRANSFORMERS_")
GATED_MESSAGE = "Access to this model is restricted. Visit its page to ask for access."
LFS_SUFFIXES = (".safetensors", ".parquet", ".whl", ".gz")
NAME = r"(?P<name>[^/]+/[^/]+?)"
API_URL = rf"/api/(?P<kind>model|dataset|space)s/{NAME}"
REPO_URL = rf"/(?:(?P<kind>dataset|space)s/)?{NAME}"


class HubError(Exception):
    """An HTTP status and the Hub's error code."""


@dataclass
class Repo:
    private: bool
    gated: bool = False
    commits: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)
    titles: dict = field(default_factory=dict)

    def commit(self, branch, files, title="Update by hand"):
        """Add a commit, and note for each file the title of the last one that changed it."""
        sha, parent = hashlib.sha1(os.urandom(20)).hexdigest(), self.branches.get(branch)
        before = self.commits.get(parent, {})
        self.titles[sha] = {
            path: self.titles[parent][path] if before.get(path) == content else title for path, content in files.items()
        }
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def sha(self, revision):
        sha = self.branches.get(revision or "main", revision)
        if sha not in self.commits:
            raise HubError(404, "RevisionNotFound")
        return sha

    def files(self, revision=None):
        return self.commits[self.sha(revision)]


def compute_oid(path, content):
    if path.endswith(LFS_SUFFIXES):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Hub(ThreadingHTTPServer):
    """`fault` is a pattern for `METHOD /path`, and the status that such a request gets, or `drop`.

    It applies to the next `fault_count` matching requests, by default all.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.repos, self.blobs, self.requests, self.fault = {}, {}, [], None
        self.paid, self.fault_count = True, math.inf
        self.url = f"http://127.0.0.1:{self.server_port}"

    def host(self, name, directory, title="Upload by hand"):
        """Create a public model repository from `directory`, and return it."""
        paths = [path for path in directory.rglob("*") if path.is_file()]
        repo = self.repos["model", name] = Repo(private=False)
        repo.commit("main", {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}, title)
        return repo

    def heads(self):
        return {key: dict(repo.branches) for key, repo in self.repos.items()}

    def environment(self, home):
        """Return the environment in which a new process uses only this Hub, with its cache in `home`."""
        variables = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        variables |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        variables |= {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "GRADIO_ANALYTICS_ENABLED": "0", "XDG_CACHE_HOME": str(home)}
        return {
            key: value for key, value in os.environ.items() if not key.startswith(HUB_VARIABLE_PREFIXES)
        } | variables


class Handler(BaseHTTPRequestHandler):
    ROUTES = (
        ("POST /api/repos/create", "create_repo"),
        ("DELETE /api/repos/delete", "delete_repo"),
        ("POST /api/validate-yaml", "validate_yaml"),
        (rf"POST {API_URL}/preupload/(?P<revision>.+)", "plan_upload"),
        (rf"POST {API_URL}/commit/(?P<revision>.+)", "create_commit"),
        (rf"(?:POST|DELETE) {API_URL}/branch/(?P<revision>.+)", "update_branch"),
        (rf"GET {API_URL}/tree/(?P<revision>[^/]+)/?(?P<path>.*)", "list_tree"),
        (rf"GET {API_URL}(?:/revision/(?P<revision>.+))?", "get_info"),
        (rf"POST {REPO_URL}\.git/info/lfs/objects/batch", "plan_lfs_batch"),
        (r"PUT /blobs/(?P<path>\w+)", "store_blob"),
        (rf"(?:GET|HEAD) {REPO_URL}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", "resolve_file"),
    )

    def handle_request(self):
        request = f"{self.command} {unquote(urlsplit(self.path).path)}"
        self.server.requests.append(request)
        self.is_authorized = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        fault = None
        if self.server.fault and self.server.fault_count > 0 and re.search(self.server.fault[0], request):
            fault, self.server.fault_count = self.server.fault[1], self.server.fault_count - 1
        size = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(size // 2 if fault == "drop" else size)
        if fault == "drop":
            return
        try:
            if fault or (self.command in ("POST", "DELETE") and not self.is_authorized):
                raise HubError(fault or 401, "Refused")
            for pattern, action in self.ROUTES:
                if match := re.fullmatch(pattern, request):
                    self.path_parameters = match.groupdict()
                    return self.send_reply(*getattr(self, action)())
            raise HubError(404, "NoRoute")
        except HubError as error:
            status, code = error.args
            self.send_reply({"error": code}, status, {"X-Error-Code": code})

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_request

    def send_reply(self, content, status=200, headers=None):
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), {"Content-Type": "application/json", **(headers or {})}
        self.send_response(status)
        for key, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_):
        pass

    @property
    def repo(self):
        repo = self.server.repos.get((self.path_parameters["kind"] or "model", self.path_parameters["name"]))
        if repo is None or (repo.private and not self.is_authorized):
            raise HubError(404, "RepoNotFound")
        return repo

    def parse_repo_request(self):
        payload = json.loads(self.body)
        return payload, (payload.get("type") or "model", f"{payload['organization'] or 'me'}/{payload['name']}")

    def create_repo(self):
        payload, key = self.parse_repo_request()
        url = {"url": f"{self.server.url}/{'' if key[0] == 'model' else key[0] + 's/'}{key[1]}"}
        if key in self.server.repos:
            return url, 409
        if payload.get("sdk") == "gradio" and not self.server.paid:
            raise HubError(402, "PaymentRequired")
        self.server.repos[key] = Repo(private=payload.get("visibility") == "private")
        placeholders = {"README.md": b"A new Space"} if key[0] == "space" else {}
        self.server.repos[key].commit("main", {".gitattributes": b"", **placeholders}, "initial commit")
        return (url,)

    def delete_repo(self):
        del self.server.repos[self.parse_repo_request()[1]]
        return ({},)

    def validate_yaml(self):
        return ({},)

    def update_branch(self):
        if self.command == "POST":
            self.repo.branches[self.path_parameters["revision"]] = self.repo.sha("main")
        else:
            del self.repo.branches[self.path_parameters["revision"]]
        return ({},)

    def plan_upload(self):
        files, paths = (
            self.repo.files(self.path_parameters["revision"]),
            [file["path"] for file in json.loads(self.body)["files"]],
        )
        modes = [
            {"path": path, "uploadMode": "lfs" if path.endswith(LFS_SUFFIXES) else "regular", "shouldIgnore": False}
            | ({"oid": compute_oid(path, files[path])} if path in files else {})
            for path in paths
        ]
        return ({"files": modes},)

    def plan_lfs_batch(self):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if item["oid"] not in self.server.blobs:
                item["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{item['oid']}"}}
        return ({"objects": objects},)

    def store_blob(self):
        assert hashlib.sha256(self.body).hexdigest() == self.path_parameters["path"]
        self.server.blobs[self.path_parameters["path"]] = self.body
        return ({},)

    def create_commit(self):
        files = dict(self.repo.files(self.path_parameters["revision"]))
        for line in map(json.loads, self.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "deletedFile":
                del files[value["path"]]
            elif key == "header":
                title = value["summary"]
            else:
                files[value["path"]] = (
                    self.server.blobs[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
                )
        sha = self.repo.commit(self.path_parameters["revision"], files, title)
        return ({"commitOid": sha, "commitUrl": f"{self.server.url}/{self.path_parameters['name']}/commit/{sha}"},)

    def get_info(self):
        siblings = [{"rfilename": path} for path in self.repo.files(self.path_parameters["revision"])]
        sha = self.repo.sha(self.path_parameters["revision"])
        return ({"id": self.path_parameters["name"], "sha": sha, "private": self.repo.private, "siblings": siblings},)

    def list_tree(self):
        start, entries = f"{self.path_parameters['path']}/".lstrip("/"), {}
        for path, content in self.repo.files(self.path_parameters["revision"]).items():
            directory, separator, _ = path.removeprefix(start).partition("/")
            if path.startswith(start) and separator:
                entries[start + directory] = {"type": "directory", "oid": ""}
            if path.startswith(start) and (not separator or "recursive=true" in self.path.lower()):
                entries[path] = {"type": "file", "size": len(content), "oid": compute_oid(path, content)}
                if path.endswith(LFS_SUFFIXES):
                    entries[path]["lfs"] = {"oid": compute_oid(path, content), "size": len(content), "pointerSize": 130}
                if "expand=true" in self.path.lower():
                    title = self.repo.titles[self.repo.sha(self.path_parameters["revision"])][path]
                    entries[path]["lastCommit"] = {"id": "0" * 40, "title": title, "date": "2025-01-01T00:00:00.000Z"}
        if not entries:
            raise HubError(404, "EntryNotFound")
        return ([{"path": path, **entry} for path, entry in entries.items()],)

    def resolve_file(self):
        if self.repo.gated:
            return {}, 403, {"X-Error-Code": "GatedRepo", "X-Error-Message": GATED_MESSAGE}
        headers = {"X-Repo-Commit": self.repo.sha(self.path_parameters["revision"])}
        content = self.repo.files(self.path_parameters["revision"]).get(self.path_parameters["path"])
        if content is None:
            return {}, 404, headers | {"X-Error-Code": "EntryNotFound"}
        headers["ETag"] = f'"{compute_oid(self.path_parameters["path"], content)}"'
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return content[int(span[1]) : int(span[2] or len(content)) + 1], 206, headers
        return content, 200, headers
