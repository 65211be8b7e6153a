"""A studio's files, for its build."""

import subprocess
from dataclasses import replace

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.rigs.bone_map import BoneMap


def write_studio(folder, settings):
    path = folder / "studio.toml"
    path.write_text(f'version = 1\nname = "Café Pictures"\n{settings}\n', encoding="utf-8")
    return path


def write_bone_map(path, **changes):
    """One that fits the mannequin."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(replace(BoneMap.of(mannequin().skeleton), **changes).to_json(), encoding="utf-8")
    return path


def write_certificate(folder):
    """A self-signed one for loopback, and its key."""
    certificate, key = folder / "authority.pem", folder / "key.pem"
    options = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=Tests"]
    options += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *options], check=True, capture_output=True)
    return certificate, key
