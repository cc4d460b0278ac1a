"""Checkpoints and policies as .npz files: arrays, and one JSON header. They hold no pickle."""

import json
import zipfile
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from distql.config.encoder import EncoderSettings
from distql.envs.interface import Interface
from distql.errors import DistqlError
from distql.learning.policy import Policy
from distql.learning.store import Rows
from distql.storage.folder import Folder

#: Of everything in a run's folder.
FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


def check_version(header: dict[str, Any], where: str) -> None:
    if header["format_version"] > FORMAT_VERSION:
        raise DistqlError(
            f"{where} has format {header['format_version']}, and this distql reads formats up to "
            f"{FORMAT_VERSION}; upgrade distql"
        )


def write_archive(folder: Folder, name: str, header: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION} | header)
    with folder.writing(name) as file:
        np.savez(file, header=np.array(text.encode()), allow_pickle=False, **arrays)


def read_archive(folder: Folder, name: str) -> tuple[dict[str, Any], Arrays]:
    """Checksums are verified."""
    with folder.reading(name) as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].item())
                check_version(header, folder.show(name))
                return header, {key: archive[key] for key in archive.files if key != "header"}
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, NotImplementedError):
            raise DistqlError(f"{folder.show(name)} is damaged") from None


@dataclass(frozen=True)
class Checkpoint:
    """A run at a round boundary."""

    ledger: dict[str, Any]
    table: Rows
    workers: list[Arrays]
    server: Arrays


def write_checkpoint(folder: Folder, name: str, checkpoint: Checkpoint) -> None:
    arrays = checkpoint.table._asdict()
    for number, state in enumerate(checkpoint.workers):
        arrays |= {f"worker/{number}/{key}": array for key, array in state.items()}
    arrays |= {f"server/{key}": array for key, array in checkpoint.server.items()}
    header = {"ledger": checkpoint.ledger, "workers": len(checkpoint.workers)}
    write_archive(folder, name, header, arrays)


def read_checkpoint(folder: Folder, name: str) -> Checkpoint:
    header, arrays = read_archive(folder, name)
    table = Rows(arrays.pop("keys"), arrays.pop("cells"))
    server = {key[7:]: arrays.pop(key) for key in list(arrays) if key.startswith("server/")}
    workers: list[Arrays] = [{} for _ in range(header["workers"])]
    for path, array in arrays.items():
        _, number, key = path.split("/", 2)
        workers[int(number)][key] = array
    return Checkpoint(header["ledger"], table, workers, server)


def policy_header(policy: Policy) -> dict[str, Any]:
    """All of a policy but its rows."""
    return {
        "interface": policy.interface.as_data(),
        "encoder": _encoder_codec().dump_python(policy.encoder, mode="json", exclude_none=True),
        "central": policy.central,
        "initial_q": policy.initial_q,
    }


def policy_from(header: dict[str, Any], rows: Rows) -> Policy:
    interface = Interface.from_data(header["interface"])
    encoder = _encoder_codec().validate_python(header["encoder"])
    return Policy(interface, encoder, header["central"], header["initial_q"], rows)


def write_policy(folder: Folder, name: str, policy: Policy, steps: int) -> None:
    write_archive(folder, name, policy_header(policy) | {"steps": steps}, policy.rows._asdict())


def read_policy(folder: Folder, name: str) -> Policy:
    header, arrays = read_archive(folder, name)
    return policy_from(header, Rows(**arrays))


@cache
def _encoder_codec() -> TypeAdapter[EncoderSettings]:
    return TypeAdapter(EncoderSettings)
