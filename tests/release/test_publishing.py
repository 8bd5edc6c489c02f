import json

import pytest

WITHOUT_WHEEL = ("--package-url", "https://example.org/versebeat.whl")
DATASET = ("dataset", "poets/poem-beats")
MODEL = ("model", "poets/byt5-beat")


@pytest.mark.parametrize("public", [False, True])
def test_new_repositories_are_private_unless_asked(hub, release, dataset, public):
    status, stdout, _ = release(
        "--only", "dataset", "metrics", "--dataset", dataset, *WITHOUT_WHEEL, *["--public"] * public
    )
    assert status == 0 and [repo.private for repo in hub.repos.values()] == [not public] * 3
    assert stdout.splitlines()[0] == f"{hub.url}/datasets/poets/poem-beats ({'public' if public else 'private'})"


def test_an_existing_private_repository_stays_private(hub, release, dataset):
    release("--only", "dataset", "--dataset", dataset)
    status, _, stderr = release("--only", "dataset", "--dataset", dataset, "--public")
    assert status == 0 and hub.repos[DATASET].private and "was already private" in stderr


def test_rows_of_unknown_licence_go_public_only_once_one_is_stated(hub, release, make_dataset):
    command = ("--only", "metrics", "dataset", "--dataset", make_dataset(), "--public", *WITHOUT_WHEEL)
    for stated, message in [((), "3 of its rows have no known licence"), (("--licence", "Unknown"), "must name")]:
        status, _, stderr = release(*command, *stated)
        assert (status, hub.repos) == (2, {}) and message in stderr
    assert release(*command, "--licence", "CC-BY-4.0")[0] == 0
    assert b"license: cc-by-4.0" in hub.repos[DATASET].files()["README.md"]


def test_unlicensed_rows_are_not_pushed_to_an_existing_public_repository(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset, "--public")
    before = hub.heads()
    status, _, stderr = release("--only", "dataset", "--dataset", make_dataset())
    assert (status, hub.heads()) == (2, before) and "cannot go to a public repository" in stderr


def test_a_new_build_replaces_the_old_in_one_commit_and_a_rerun_makes_none(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset)
    repo, newer = hub.repos[DATASET], make_dataset("The tide is out")
    repo.commit("main", repo.files() | {"notes.md": b"mine"})
    before = len(repo.commits)
    for _ in range(2):
        assert release("--only", "dataset", "--dataset", newer)[0] == 0 and len(repo.commits) == before + 1
    shards = {f"data/{path.name}" for path in (newer / "data").iterdir()}
    assert set(repo.files()) == {".gitattributes", "notes.md", "README.md", "report.json", *shards}


def test_a_public_repository_is_updated_only_with_public(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset, "--public")
    before, newer = hub.heads(), make_dataset("The tide is out", licence="CC0-1.0")
    status, _, stderr = release("--only", "songs", "dataset", "--dataset", newer)
    assert (status, hub.heads()) == (2, before) and "already public" in stderr
    assert release("--only", "dataset", "--dataset", newer, "--public")[0] == 0 and hub.heads() != before


@pytest.mark.parametrize(
    ("licence", "stated", "allowed"),
    [
        ("All rights reserved", None, False),
        ("All rights reserved", "CC0-1.0", False),
        ("All rights reserved", "All rights reserved", False),
        (None, "© 2024 Our Band", False),
        ("Not CC-BY", None, False),
        ("Our Band's terms", None, False),
        ("Our Band's terms", "Our Band's terms", True),
        ("CC BY-SA 3.0", None, True),
        ("public domain in the USA", None, True),
    ],
)
def test_rows_go_public_only_under_a_licence_that_allows_it(hub, release, make_dataset, licence, stated, allowed):
    command = ["--only", "dataset", "--dataset", make_dataset(licence=licence), *["--licence", stated] * bool(stated)]
    assert (release(*command, "--public")[0], bool(hub.repos)) == ((0, True) if allowed else (2, False))
    assert allowed or (release(*command)[0] == 0 and hub.repos[DATASET].private)


def test_a_second_dataset_with_a_name_leaves_the_first(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset)
    before = hub.heads()
    assert release("--only", "dataset", "--dataset", make_dataset("The tide is out"), "--name", "mine")[0] == 0
    assert hub.heads()[DATASET] == before[DATASET]
    assert b'load_dataset("poets/mine"' in hub.repos["dataset", "poets/mine"].files()["README.md"]


@pytest.mark.parametrize(("branch", "name"), [("main", "README.md"), ("remote-code", "pipeline.py")])
def test_a_file_changed_on_the_hub_stops_the_release_before_any_upload(hub, release, branch, name):
    release("--only", "transform", *WITHOUT_WHEEL)
    repo = hub.repos["model", "poets/thematic-transform"]
    repo.commit(branch, repo.files(branch) | {name: b"My own words"})
    before = hub.heads()
    status, _, stderr = release("--only", "songs", "transform", *WITHOUT_WHEEL)
    assert (status, hub.heads()) == (2, before) and f"{name} on the {branch} branch" in stderr
    repo.commit(branch, {path: content for path, content in repo.files(branch).items() if path != name})
    assert release("--only", "transform", *WITHOUT_WHEEL)[0] == 0 and name in repo.files(branch)


def test_manually_uploaded_files_are_kept_and_conflict_only_if_they_differ(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset)
    repo = hub.repos[DATASET]
    files = repo.files() | {"data/extra.parquet": b"mine"}
    repo.commit("main", {})
    repo.commit("main", files)
    assert release("--only", "dataset", "--dataset", dataset)[0] == 0 and repo.files() == files
    assert release("--only", "dataset", "--dataset", make_dataset("The tide is out"))[0] == 2


def test_the_demo_fails_on_a_free_account_before_any_upload(hub, release):
    hub.paid = False
    status, _, stderr = release("--only", "songs", "metrics", "--demo", *WITHOUT_WHEEL)
    assert (status, hub.repos) == (2, {}) and "402" in stderr and "paid plan" in stderr


def test_a_missing_token_is_named_before_any_request(hub, release, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    status, _, stderr = release()
    assert (status, hub.requests) == (2, []) and "there is no Hugging Face token" in stderr


def test_a_wrong_token_is_refused_and_not_shown(hub, release, dataset, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    status, _, stderr = release("--only", "dataset", "--dataset", dataset)
    assert (status, hub.repos) == (2, {}) and "needs write access" in stderr and "hf_wrong" not in stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (("PUT /blobs", 403), "the Hub refused (403"),
        (("PUT /blobs", "drop"), "the connection failed"),
        (("byt5-beat/commit/main", 413), "the Hub refused (413"),
        (("byt5-beat/commit/remote-code", "drop"), "the connection failed"),
    ],
)
def test_a_failure_leaves_no_partial_repository_and_a_rerun_finishes(hub, release, trained_model, fault, message):
    command = ("--only", "model", "metrics", "--model", trained_model, *WITHOUT_WHEEL)
    hub.fault = fault
    status, _, stderr = release(*command)
    assert (status, hub.repos) == (2, {})
    assert f"cannot release poets/byt5-beat: {message}" in stderr.splitlines()[-1]
    hub.fault = None
    assert release(*command)[0] == 0 and len(hub.repos) == 3
    assert "pipeline.py" in hub.repos[MODEL].files("remote-code").keys() - hub.repos[MODEL].files().keys()


def test_a_failure_leaves_an_earlier_release_as_it_was(hub, release, dataset, make_dataset):
    release("--only", "dataset", "--dataset", dataset)
    before, hub.fault = hub.heads(), ("/commit/", "drop")
    assert release("--only", "dataset", "--dataset", make_dataset("The tide is out"))[0] == 2
    assert hub.heads() == before


def test_a_failed_remote_code_commit_deletes_its_new_branch(hub, release, trained_model):
    hub.host("poets/byt5-beat", trained_model, "Release with versebeat 0.1.0")
    hub.fault = ("/commit/remote-code", 403)
    assert "403" in release("--only", "model", "--model", trained_model, "--public", *WITHOUT_WHEEL)[2]
    assert list(hub.repos[MODEL].branches) == ["main"]


def test_only_listed_files_are_uploaded_without_tokens_or_local_paths(hub, release, model, tmp_path):
    secret = "hf_" + "a1" * 17
    for name in (".env", "optimizer.pt", "optimizer.safetensors", "training_args.bin", "checkpoints/model.safetensors"):
        (model / name).parent.mkdir(exist_ok=True)
        (model / name).write_text(secret)
    record = json.loads((model / "training.json").read_text())
    record["recipe"]["trainer"] |= {"hub_token": secret, "deepspeed": str(tmp_path / "zero.json")}
    (model / "training.json").write_text(json.dumps(record))
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"_name_or_path": str(model)}))
    assert release("--only", "model", "--model", model, *WITHOUT_WHEEL)[0] == 0
    files = hub.repos[MODEL].files("remote-code")
    assert {name for name in files if not name.endswith(".json")} == {
        *(".gitattributes", "README.md", "model.safetensors", "prior.safetensors", "pipeline.py")
    }
    everything = b"".join(files.values())
    assert b"zero.json" in everything and secret.encode() not in everything and tmp_path.name.encode() not in everything

    (model / "training.json").write_text(json.dumps(record | {"note": f"use {secret}"}))
    status, _, stderr = release("--only", "model", "--model", model, *WITHOUT_WHEEL)
    assert status == 2 and "looks like a Hugging Face token" in stderr and secret not in stderr
