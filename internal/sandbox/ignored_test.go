package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/testkit/testrepo"
)

func TestIgnoredDependenciesWorkAndStayTheUsers(t *testing.T) {
	each(t, append(everyTier[:1:1], confinedModes...), func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{".gitignore": "node_modules/\ndist/\n", "packages/a/index.js": "user's"})
		r.repo.Write(testrepo.Files{
			"node_modules/dep/index.js":    "v1",
			"node_modules/dep/key.pem":     "fixture",
			"node_modules/a":               testrepo.Link("../packages/a"),
			"node_modules/@scope/a":        testrepo.Link(r.repo.Path("packages/a")),
			"node_modules/.bin/launcher":   "#!/bin/sh\ncat " + quote(r.repo.Path("packages/a/index.js")),
			"packages/a/dist/bundle.js":    "built",
			"packages/a/__pycache__/a.pyc": "stale",
		})
		makeSparse(t, r.repo.Path("node_modules/bulk"), tinyTreeBytes+1)
		r.view.Ignored = []string{"node_modules/", "node_modules/dep", "packages/a/dist", "packages/a/__pycache__", "gone"}
		r.copy.Write(testrepo.Files{"packages/a/index.js": "copy "})
		before := describe(t, r.repo.Dir)

		r.prints("cd node_modules; cat a/index.js @scope/a/index.js; .bin/launcher; cat dep/*", "copy copy copy v1fixture")
		r.passes("echo v2 > node_modules/dep/index.js && mkdir node_modules/added && cat packages/a/dist/bundle.js && rm -r packages/a/dist")
		r.prints("cat node_modules/dep/index.js; git status --porcelain", "v2\n M packages/a/index.js")
		if describe(t, r.repo.Dir) != before {
			t.Error("the user's checkout changed")
		}

		r.repo.Write(testrepo.Files{"node_modules/new/index.js": " upgraded "})
		must(t, Reset(r.view.Scratch))
		r.prints("cat node_modules/dep/index.js node_modules/new/index.js packages/a/dist/*; test ! -e node_modules/added", "v1 upgraded built")
	})
}

func TestIgnoredDirectoriesShowNoOtherHistoryAndNothingWithheld(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		for _, bulk := range []int64{1, largeTreeBytes + 1} { // copied, and then mounted or linked
			r := newRig(t, m, nil)
			r.options.Withholds = func(name string) bool { return strings.HasSuffix(name, "/private") }
			r.repo.Write(testrepo.Files{"node_modules/a/b/private/x": "withheld", "node_modules/a/b/index.js": "code ", "tmp/c/a": "file"})
			r.repo.Shell("cd tmp/c; git init -q; echo withheld >.env; git add .; git commit -qm x; rm .env; git clone -q --bare . ../bare; " +
				"git clone -q . ../../node_modules/fetched")
			makeSparse(t, r.repo.Path("node_modules/bulk"), bulk)
			makeSparse(t, r.repo.Path("tmp/bulk"), bulk)
			r.view.Ignored = []string{"node_modules", "tmp"}
			r.prints("cat node_modules/a/b/index.js tmp/c/a", "code file")
			r.passes("git -C node_modules/fetched show HEAD:a")
			r.fails("cat node_modules/a/b/private/x")
			r.fails("git -C tmp/c show HEAD:.env || git -C tmp/bare show HEAD:.env")
		}
	})
}

func TestLargeIgnoredFilesAreShownNotCopied(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		makeSparse(t, r.repo.Path("model.bin"), largeTreeBytes+1)
		staysAsItIs(t, r.repo.Dir)
		r.view.Ignored = []string{"model.bin"}
		r.passes("head -c 1 model.bin && test -s model.bin")
		r.fails("echo x >> model.bin")
		if info, err := os.Lstat(r.copy.Path("model.bin")); err == nil && info.Mode().IsRegular() {
			t.Errorf("the copy holds a file of %d bytes", info.Size())
		}
	})
}

func TestTheUsersBuildOutputLooksOlderThanTheCopy(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.repo.Write(testrepo.Files{"build/out": ""})
		must(t, os.Chtimes(r.repo.Path("build/out"), time.Time{}, time.Now().Add(time.Hour)))
		r.view.Ignored = []string{"build"}
		r.passes("test -f build/out && test README -nt build/out")
	})
}

// need skips a test unless a toolchain works in the rig's environment.
func (r *rig) need(name string, args ...string) {
	trial := exec.Command(name, args...)
	trial.Env = r.options.Env
	if err := trial.Run(); err != nil {
		r.t.Skipf("%s does not work here: %v", name, err)
	}
}

func TestAnEditableInstallImportsTheCopy(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		for _, place := range []string{"my: project,1/.venv", "environments/project"} {
			r := newRig(t, m, testrepo.Files{
				"src/pkg/__init__.py": "answer = 42\n",
				"check.py":            "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import pkg; assert pkg.answer == 42, \"broken\"'], check=True)\n",
			})
			venv := r.home.Path("environments/project")
			r.need("python3", "-m", "venv", "--without-pip", venv)
			must(t, os.WriteFile(disk.Glob(venv, "lib/*/site-packages")[0]+"/__editable__.pkg.pth", []byte(r.repo.Path("src")+"\n"), 0o644))
			python := "python"
			if inside := strings.HasSuffix(place, ".venv"); inside {
				must(t, os.Rename(venv, r.repo.Path(".venv")))
				r.view.Ignored = []string{".venv"}
				python = ".venv/bin/python"
			} else {
				r.setenv("PATH=" + venv + "/bin:" + os.Getenv("PATH"))
			}
			r.passes(python + " -B check.py")
			r.copy.Write(testrepo.Files{"src/pkg/__init__.py": "answer = 0\n"})
			if output := r.fails(python + " -B check.py"); !strings.Contains(output, "AssertionError: broken") {
				t.Errorf("with the environment in %s:\n%s", place, output)
			}
		}
	})
}

func TestCargoNeverTrustsTheUsersBuildOfTheRepository(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{
			"Cargo.toml": "",
			"Cargo.lock": "[[package]]\nname = \"my-app\"\n[[package]]\nname = \"my-dep\"\nsource = \"registry+x\"\n",
		})
		r.repo.Write(testrepo.Files{"target/debug/.fingerprint/my-app-1/lib": "", "target/debug/.fingerprint/my-dep-1/lib": ""})
		r.view.Ignored = []string{"target"}
		r.passes("test ! -e target/debug/.fingerprint/my-app-1")
		r.repo.Write(testrepo.Files{"target/debug/.fingerprint/my-app-2/lib": "", "target/release/.fingerprint/my-app-3/lib": ""})
		r.fails("ls target/*/.fingerprint | grep my-app")
		r.expect(m.overlays, Command{Line: "test -e target/debug/.fingerprint/my-dep-1/lib"})
	})
}

func TestWhatTookLongToMakeOutlastsAHandOver(t *testing.T) {
	each(t, []mode{everyTier[0], mainModes[1]}, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"Cargo.toml": "", "Cargo.lock": "[[package]]\nname = \"dep\"\nsource = \"registry+x\"\n"})
		r.repo.Write(testrepo.Files{"node_modules/kept": "", "node_modules/edited": "user's"})
		r.view.Ignored = []string{"node_modules"}
		r.passes(`ln node_modules/kept twin && echo edited > node_modules/edited &&
			mkdir -p target/debug/.fingerprint/dep-1 target/debug/.fingerprint/app-1 && : > target/.rustc_info.json`)
		must(t, Reset(r.view.Scratch))
		r.copy.Remove("node_modules", "target")
		r.prints("test twin -ef node_modules/kept && ls target/debug/.fingerprint && cat node_modules/edited", "dep-1\nuser's")
	})
}
