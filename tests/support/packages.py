"""A small source package made of the fixtures."""

from support.running import run_tool, write_files

MAINTAINER = {"DEBFULLNAME": "Example Packager", "DEBEMAIL": "packager@example.org"}
CONTROL = """Source: sample
Maintainer: Example Team <team@example.org>
Build-Depends: debhelper-compat (= 13), dh-sequence-tunepatch

Package: sample
Architecture: all
Description: sample
 Tuning data.
"""
CHANGELOG = """sample (1.0-1) unstable; urgency=medium

  * A sample.

 -- Example Team <team@example.org>  Wed, 26 Jul 2023 00:00:00 +0000
"""


def create_source_package(tree):
    """Make the tree a 3.0 (quilt) package, with its upstream tarball beside it."""
    run_tool(tree.parent, "tar", "-czf", "sample_1.0.orig.tar.gz", "--exclude=debian", tree.name)
    files = {"control": CONTROL, "changelog": CHANGELOG, "source/format": "3.0 (quilt)\n"}
    write_files(tree / "debian", files | {"rules": "#!/usr/bin/make -f\n%:\n\tdh $@\n"})
    (tree / "debian/rules").chmod(0o755)
    return tree


def commit_all(tree):
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Import"]):
        run_tool(tree, "git", *command)
