"""The benchmark's jobs, one declaration each."""

import shlex
from pathlib import Path
from typing import NamedTuple

from bench.inputs import CLBLAST, DICT_FORM, HIPBLASLT, OLD_HIPBLASLT, ROCBLAS
from bench.timing import Command
from support.corpus import LOGIC, PROJECT, SHARED


class Job(NamedTuple):
    name: str
    corpus: str  # an input of bench.inputs; the commands run in its directory
    arguments: str  # of tunepatch
    peer: Command
    target_ratio: float | None = None  # the maximum of tunepatch's time over the peer's
    library_call: str = ""  # the same job in Python, with the package imported as `t`
    expected_statuses: tuple[int, ...] = (0,)
    setup: str = ""  # shell lines around each run, untimed
    teardown: str = ""
    max_megabytes: int | None = None


def make_pipe_loop(paths, sed_script, old_path='"$f"'):
    """Return a shell loop that pipes each of `paths` through sed to diff."""
    return f"for f in {paths}; do sed '{sed_script}' \"$f\" | diff -uN {old_path} -; [ $? -le 1 ] || exit 2; done"


PEER_SCRIPT = f"python {shlex.quote(str(Path(__file__).with_name('peers.py')))}"
RESET = "git checkout -q . && git clean -qfdx && git status -s && sync"
CLEAN_OR_FINDINGS = (0, 1)  # upstream's trees may have errors by some rule
ENABLED = "'ReplacementKernel: true'"
SED_DISABLE = "xargs sed -i 's/ReplacementKernel: true/ReplacementKernel: false/'"
DISABLE = "tensile disable-replacement-kernels"
SET_STAGGER = "tensile set StaggerU=0 --where StaggerU=32"
ONE_FILE = f"{LOGIC}/archive/vega20_Cijk_Ailk_Bjlk_DB.yaml"
NAVI21 = f"{LOGIC}/asm_full/navi21"
RETARGET_SCRIPT = "s/navi21/navi22/; s/gfx1030/gfx1031/; s/ISA: .10, 3, 0/ISA: [10, 3, 1/"
CHANGE_ONE_FILE = "sed -i 's/StaggerU: 32$/StaggerU: 16/' \"$(git grep -l 'StaggerU: 32$' | sed -n 1p)\""
WRITE_PATCH = f"tunepatch {DISABLE} --quilt x.patch"
BOOLEAN_KEYS = (
    "Activation|ActivationAlt|ActivationFuncCall|BufferStore|ConvertAfterDS|DirectToVgpr(A|B|SparseMetadata)|"
    "ExpandPointerSwap|ForceDisableShadowInit|GroupLoadStore|LDSTrInst|MIArchVgpr|NoReject|PreloadKernArgs|SourceSwap|"
    "StorePriorityOpt|SuppressNoLoadLoop|TailloopInNll|Transpose[AB]|Use64bShadowLimit(MX)?|UseSubtileImpl|WaveSplitK"
)
INTEGER_KEYS = (
    "ClusterLocalRead|DirectToLds(Metadata)?|Prefetch(Global|Local)Read|StaggerUStride|SwapGlobalReadOrder|"
    "TransposeLDS(Metadata)?|UseCustomMainLoopSchedule|UsePLRPack"
)
TYPE_FIX_SCRIPT = (
    f"/ ({BOOLEAN_KEYS}): [01]$/{{s/0$/false/;s/1$/true/}};"
    f" / ({INTEGER_KEYS}): (false|true)$/{{s/false$/0/;s/true$/1/}};"
    " / GlobalReadPerMfma: [0-9]+$/s/$/.0/"
)
PLAIN_TYPE_FIX_SCRIPT = ";".join(
    f"s/ ({keys}): {old}$/ \\1: {new}/"
    for keys, old, new in [
        *((BOOLEAN_KEYS, old, new) for old, new in [("0", "false"), ("1", "true")]),
        *((INTEGER_KEYS, old, new) for old, new in [("false", "0"), ("true", "1")]),
        ("GlobalReadPerMfma", "([0-9]+)", "\\2.0"),
    ]
)
YQ_EXPRESSION = "(.[5][] | select(.ReplacementKernel == true) | .ReplacementKernel) = false"

RAPIDYAML = Command("rapidyaml", f"{PEER_SCRIPT} rapidyaml library")
PYYAML = Command("PyYAML load and dump", f"{PEER_SCRIPT} pyyaml base.yaml")
GREP = Command("`grep -rn`", "grep -rn ReplacementKernel library")
GREP_ENABLED = Command("`grep -rn`", f"grep -rn {ENABLED} library")
GREP_WORD = Command("`grep -rnw`", "grep -rnw ReplacementKernel library")
SED_STAGGER = Command(
    "`sed`, `diff -u`", make_pipe_loop("$(grep -rl 'StaggerU: 32$' library)", "s/ StaggerU: 32$/ StaggerU: 0/")
)
PLAIN_SED_TYPES = Command(
    "`sed -i`, five substitutions", f"find library -name '*.yaml' | xargs sed -i -E '{PLAIN_TYPE_FIX_SCRIPT}'"
)
SED_TYPES = Command(
    "`sed -i`, optimised", f"find library -name '*.yaml' | LC_ALL=C xargs sed -i -E '{TYPE_FIX_SCRIPT}'"
)
SED_RETARGET_IN_PLACE = Command(
    "`sed`",
    f"cd {NAVI21} && mkdir ../navi22"
    f" && for f in *; do sed '{RETARGET_SCRIPT}' $f > ../navi22/navi22${{f#navi21}}; done",
)
QUILT = Command(
    "`quilt`, `rg`, `sed -i`",
    f"quilt new x.patch && rg -l {ENABLED} library > .pc/list && xargs quilt add < .pc/list"
    f" && {SED_DISABLE} < .pc/list && quilt refresh",
)
GIT_APPLY = Command("`git apply --check`", "git apply --check debian/patches/x.patch")
IMPORT_CLICK = Command("`import click`", "python -c 'import click'")

# fmt: off
JOBS = [
    *(
        job
        for corpus in (ROCBLAS, OLD_HIPBLASLT, HIPBLASLT, DICT_FORM)
        for job in (
            Job(f"lint/{corpus}", corpus, "lint", RAPIDYAML, 0.5, "t.lint()", CLEAN_OR_FINDINGS),
            Job(f"list/{corpus}", corpus, "tensile list", RAPIDYAML, 0.3),
            Job(f"set/{corpus}", corpus, SET_STAGGER, SED_STAGGER, 0.25,
                "t.plan(t.edit('tensile.set', values={'StaggerU': 0}, where={'StaggerU': 32})).diff()"),
        )
        if (corpus, job.arguments) != (DICT_FORM, SET_STAGGER)  # sed cannot follow the inheritance of defaults
    ),
    Job("check/grep", ROCBLAS, "check", GREP_ENABLED, 0.5, "t.check()", (1,)),
    Job("check/rg", ROCBLAS, "check", Command("`rg -n`", f"rg -n {ENABLED} library"), None, "", (1,)),
    Job("check/monorepo", "monorepo", "check", GREP, 0.5, "t.check()", (1,)),
    Job("disable/diff", ROCBLAS, DISABLE,
        Command("`rg -l`, `sed -i`, `git diff`", f"rg -l {ENABLED} library | {SED_DISABLE} && git diff"), 0.5,
        "t.plan(t.edit('tensile.disable-replacement-kernels')).diff()", teardown=RESET),
    Job("disable/quilt", ROCBLAS, f"{DISABLE} --quilt x.patch", QUILT, 0.5, teardown=RESET),
    Job("disable/in-place", ROCBLAS, f"{DISABLE} -i",
        Command("`grep -rl`, `sed -i`", f"grep -rl {ENABLED} library | {SED_DISABLE}"), 0.5, teardown=RESET),
    Job("disable/one-file", ROCBLAS, f"{DISABLE} {ONE_FILE}",
        Command("`yq`, `diff -u`", f"yq '{YQ_EXPRESSION}' {ONE_FILE} > yq.out && diff -u {ONE_FILE} yq.out", (1,)),
        0.5, setup="yq --version", teardown=RESET),
    Job("drop-solutions", ROCBLAS, "tensile drop-solutions --unreferenced", RAPIDYAML),
    Job("retarget/diff", ROCBLAS, "tensile retarget gfx1030 gfx1031",
        Command("`sed`, `diff -uN`", make_pipe_loop(f"{NAVI21}/*", RETARGET_SCRIPT, "/dev/null")), 0.5,
        "t.plan(t.edit('tensile.retarget', from_='gfx1030', to='gfx1031')).diff()"),
    Job("retarget/in-place", ROCBLAS, "tensile retarget gfx1030 gfx1031 -i", SED_RETARGET_IN_PLACE, 0.5,
        teardown=RESET),
    Job("refs", ROCBLAS, "source refs ReplacementKernel", GREP_WORD, 0.5),
    Job("lookup", HIPBLASLT, "tensile lookup 4096,4096,1,4096", RAPIDYAML),
    Job("diff", "hipblaslt-releases", "diff old new", Command("`diff -rN`", "diff -rN old new", (1,)), 0.5,
        "t.diff('old', 'new')", (1,)),
    Job("review/small", ROCBLAS, "review debian/patches/x.patch", GIT_APPLY, setup=WRITE_PATCH, teardown=RESET),
    Job("review/200mb", "large-patch", "review large.patch -C ../hipblaslt-releases/old",
        Command("`git apply --stat`", "git apply --stat large.patch"), max_megabytes=1000),
    Job("refresh", ROCBLAS, "refresh --check", GIT_APPLY, setup=WRITE_PATCH, teardown=RESET),
    Job("adopt/values", ROCBLAS, "adopt debian/patches/x.patch", GIT_APPLY, setup=WRITE_PATCH, teardown=RESET),
    Job("adopt/tuning", "merge", "adopt commit.patch --output adopted/recipe.yaml -C before", PYYAML,
        setup="mkdir -p adopted", teardown="rm -r adopted"),
    Job("merge", "merge", 'tensile merge "$PWD/increment" -C before', PYYAML, 0.05,
        "import os; t.plan(t.edit('tensile.merge', from_=os.path.abspath('increment')), 'before').diff()"),
    Job("merge-driver", "merge", "merge-driver base.yaml ours.yaml theirs.yaml", PYYAML,
        setup="cp ours.original ours.yaml"),
    # Meeting either of the next two targets is sufficient.
    Job("lint-since/full", HIPBLASLT, "lint --since HEAD", Command("`lint`", "tunepatch lint", CLEAN_OR_FINDINGS),
        0.1, "t.lint(since='HEAD')", setup=CHANGE_ONE_FILE, teardown=RESET),
    Job("lint-since/start-up", HIPBLASLT, "lint --since HEAD", Command("`--version`", "tunepatch --version"), 2,
        setup=CHANGE_ONE_FILE, teardown=RESET),
    Job("lint-fix/plain", HIPBLASLT, "lint --fix --select wrong-type", PLAIN_SED_TYPES, 0.5, "", CLEAN_OR_FINDINGS,
        teardown=RESET),
    Job("lint-fix/optimised", HIPBLASLT, "lint --fix --select wrong-type", SED_TYPES, 0.5,
        "t.plan(t.edit('lint.fix', select='wrong-type')).write()", CLEAN_OR_FINDINGS, teardown=RESET),
    *(
        Job(f"start-up/{name}", CLBLAST, arguments, IMPORT_CLICK)
        for name, arguments in {
            "help": "--help",
            "lookup": "clblast lookup 'Tesla T4'",
            "list": "clblast list",
            "lint": "lint",
            "widen": "clblast widen 18",
            "retune": "clblast retune 'Tesla T4' --like 'TITAN RTX'",
            "add-device": "clblast add-device New --like 'Tesla T4'",
            "remove-device": "clblast remove-device 'Tesla T4'",
            "add-parameter": "clblast add-parameter xaxpy UNROLL=1",
            "import": f"clblast import {SHARED}/corpus/tuner-json",
            "replace": "source replace Tesla Volta",
            "insert-argument": "source insert-argument PadCopyTransposeMatrix false --index -1 --arity 14"
                               f" -C {PROJECT}/fixtures/clblast",
        }.items()
    ),
    # The peer is the same command on a tenth of the input: linear time is a ratio of 10, and 12 allows for noise.
    # The memory limit is four times the largest file plus 50 MB.
    *(
        Job(name, corpus, arguments.format("large"),
            Command("a tenth of the input", f"tunepatch {arguments.format('small')}", statuses), 12,
            expected_statuses=statuses, max_megabytes=450)
        for name, corpus, arguments, statuses in (
            ("scale-tree/check", "scale-trees", "check -C {}", (0,)),
            ("scale-tree/lint", "scale-trees", "lint -C {}", CLEAN_OR_FINDINGS),
            ("scale-tree/list", "scale-trees", "tensile list -C {}", (0,)),
            ("scale-tree/set", "scale-trees", "tensile set StaggerU=1 -C {}", (0,)),
            ("scale-file/lint", "scale-files", "lint -C {}/target", CLEAN_OR_FINDINGS),
            ("scale-file/drop", "scale-files", "tensile drop-solutions --where SolutionIndex=0 -C {}/target", (0,)),
            ("scale-file/merge", "scale-files", 'tensile merge "$PWD/{0}/incoming" -C {0}/target', (0,)),
        )
    ),
]
# fmt: on
