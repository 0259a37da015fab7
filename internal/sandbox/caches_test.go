package sandbox

import (
	"path/filepath"
	"testing"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/testkit/testrepo"
)

func TestGoStartsFromTheUsersCacheAndKeepsItsOwnWarm(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		// The package imports nothing, since a cold standard library takes many seconds to build.
		r := newRig(t, m, testrepo.Files{"go.mod": "module tiny\n", "a.go": "package tiny\n\nimport _ \"math/bits\"\n"})
		r.setenv("GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
		r.home.Write(testrepo.Files{filepath.Dir(toolchain.GoSettings.Path) + "/telemetry/mode": "off"})
		r.need("go", "build", "math/bits")
		users := describe(t, r.home.Path(toolchain.GoBuildCache.Place.Path))
		compiled := func() string {
			return r.passes("go test -x ./... 2>&1 | sed -n 's/.*compile .* -p \\([^ ]*\\) .*/\\1/p'")
		}
		if got := compiled(); got != "tiny" {
			t.Errorf("the first run compiled %q, want only tiny", got)
		}
		must(t, Reset(r.view.Scratch))
		if got := compiled(); got != "" {
			t.Errorf("the second run compiled %q", got)
		}
		r.prints("go vet ./... && go test ./... >/dev/null && git status --porcelain --ignored", "")
		if describe(t, r.home.Path(toolchain.GoBuildCache.Place.Path)) != users {
			t.Error("the user's cache changed")
		}
		r.need("go", "clean", "-cache")
		r.passes("echo 'var V int' >> a.go && go vet ./... && go build ./...")
	})
}

func TestDownloadsReachOtherCopiesButNotTheUsersCaches(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"service/pom.xml": "", "Cargo.toml": ""})
		r.home.Write(
			testrepo.Files{".m2/repository/a/a.jar": "a", ".m2/repository/a/maven-metadata.xml": "old", "cargo/registry/cache/b.crate": "b"},
		)
		r.setenv("CARGO_HOME=" + r.home.Path("cargo"))
		staysAsItIs(t, r.home.Path(".m2"))
		staysAsItIs(t, r.home.Path("cargo"))
		r.expect(true, Command{Network: true, Line: `cd ~/.m2/repository && echo new > a/maven-metadata.xml && mkdir c && printf c > c/c.jar &&
			mkdir -p "$GOMODCACHE/cache/download" && printf d > "$GOMODCACHE/d" && chmod -R a-w "$GOMODCACHE/cache"`})
		r.prints("cat ~/.m2/repository/a/maven-metadata.xml", "new")

		first := r.view
		r.view = r.newView("1")
		must(t, Reset(first.Scratch))
		r.prints(`cat ~/.m2/repository/a/a.jar ~/.cargo/registry/cache/b.crate ~/.m2/repository/c/c.jar "$GOMODCACHE/d"`, "abcd")
		r.run(Command{Line: "echo poison > ~/.m2/repository/a/a.jar; rm -rf ~/.cargo/registry/*"})
	})
}
