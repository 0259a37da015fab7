package toolchain

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheTableIsWellFormed(t *testing.T) {
	for _, tc := range toolchains {
		if _, err := regexp.Compile(tc.OldestVersion.Pattern); err != nil {
			t.Errorf("the version pattern for %s: %v", tc.OldestVersion.Manifest, err)
		}
		for _, extension := range tc.Extensions {
			if OfExtension(extension) != tc {
				t.Errorf("two toolchains have the extension %s", extension)
			}
		}
	}
	for _, a := range artifacts {
		if got := ArtifactNamed(a.Name); got != a {
			t.Errorf("the artifact %+v is hidden by %+v", a, got)
		}
	}
}

func TestArtifactNamed(t *testing.T) {
	for _, tt := range []struct {
		name                  string
		dependencies, ignored bool
	}{
		{"node_modules", true, true},
		{".venv", true, true},
		{"venv", true, false},
		{"vendor", true, false},
		{"site-packages", true, false},
		{".tox", false, true},
		{"app.egg-info", false, true},
		{"dist", false, false},
		{"src", false, false},
	} {
		a := ArtifactNamed(tt.name)
		if got := a.HoldsDependencies(); got != tt.dependencies {
			t.Errorf("%s: HoldsDependencies = %v, want %v", tt.name, got, tt.dependencies)
		}
		if got := a.AlwaysIgnored(); got != tt.ignored {
			t.Errorf("%s: AlwaysIgnored = %v, want %v", tt.name, got, tt.ignored)
		}
	}
}

func TestIsTestFile(t *testing.T) {
	for want, files := range map[bool]string{
		true: `a/b_test.go a/testdata/x.go test_a.py tests/util.py conftest.py a.spec.tsx __tests__/a.js
			src/test/java/A.java CalcTest.java tests/it.rs a.snap spec/user_spec.rb`,
		false: `a.go internal/test/util.go latest.py contest/a.py testing.js Contest.java src/lib.rs
			docs/testing.md docs/test_results.md`,
	} {
		for file := range strings.FieldsSeq(files) {
			if got := IsTestFile(file); got != want {
				t.Errorf("IsTestFile(%q) = %v, want %v", file, got, want)
			}
		}
	}
}

func TestNPMKnowsEveryVariableThatItIsGiven(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("npm is not installed")
	}
	npm := exec.CommandContext(t.Context(), "npm", "prefix")
	npm.Dir = t.TempDir()
	npm.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + npm.Dir}, UnattendedEnv, OfflineEnv)
	if out, err := npm.CombinedOutput(); err != nil || strings.Contains(string(out), "Unknown env config") {
		t.Errorf("npm printed %q, with the error %v; want no warning", out, err)
	}
}
