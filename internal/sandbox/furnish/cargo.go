package furnish

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
)

// cargoMark is a file that Cargo writes at the top of a target directory.
const cargoMark = ".rustc_info.json"

func isCargoTarget(dir string) bool {
	besideManifest := filepath.Base(dir) == "target" && disk.Exists(dir, "../Cargo.toml")
	return besideManifest || disk.Exists(dir, cargoMark)
}

// fingerprintDirs returns the directories in which Cargo records what it has built.
func fingerprintDirs(target string) []string {
	return disk.Glob(target, "*/.fingerprint", "*/*/.fingerprint")
}

// crateOf returns the crate that a fingerprint, named crate-hash, is for.
func crateOf(unit string) string {
	base := filepath.Base(unit)
	return base[:max(strings.LastIndexByte(base, '-'), 0)]
}

// restoreCargoTarget brings back what an earlier use of the copy built of downloaded crates.
func (j *job) restoreCargoTarget(root *os.Root, name string) error {
	if !j.restoreSaved(name) {
		return nil
	}
	downloaded := downloadedCrates(filepath.Join(j.View.Root, name))
	for _, dir := range fingerprintDirs(filepath.Join(j.View.Copy, name)) {
		for _, unit := range disk.Glob(dir, "*") {
			if downloaded[crateOf(unit)] {
				continue
			}
			if disk.RemoveIn(root, unit[len(j.View.Copy)+1:]) != nil { // a link leads out of the copy
				return disk.RemoveIn(root, name)
			}
		}
	}
	return nil
}

// pinFingerprints keeps Cargo from trusting the user's build of the repository's own crates. Cargo goes by file
// times, so it would take a build of the user's sources for a build of the copy's, if only it is newer. The overlay's
// upper directory gets the fingerprints of downloaded crates alone, and hides the user's, now and later.
func pinFingerprints(ctx context.Context, target, upper string) error {
	if err := disk.MakeDirs(upper); err != nil {
		return err
	}
	root, err := os.OpenRoot(upper)
	if err != nil {
		return err
	}
	defer root.Close()
	downloaded := downloadedCrates(target)
	usual := []string{filepath.Join(target, "debug/.fingerprint"), filepath.Join(target, "release/.fingerprint")}
	for _, dir := range append(fingerprintDirs(target), usual...) {
		name := dir[len(target)+1:]
		if err := root.MkdirAll(name, 0o755); err != nil {
			return err
		}
		if err := unix.Lsetxattr(filepath.Join(upper, name), "user.overlay.opaque", []byte("y"), 0); err != nil {
			return os.NewSyscallError("setxattr", err)
		}
		for _, unit := range disk.Glob(dir, "*") {
			if !downloaded[crateOf(unit)] {
				continue
			}
			if err := (mirror{}).sync(ctx, unit, root, unit[len(target)+1:], mirrorScope{dependencies: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// downloadedCrates returns the names that, in the lock file beside target, only stand for crates from a registry or git.
func downloadedCrates(target string) map[string]bool {
	var locked struct {
		Package []struct{ Name, Source string }
	}
	data, err := os.ReadFile(filepath.Join(target, "../Cargo.lock"))
	if err != nil || toml.Unmarshal(data, &locked) != nil {
		return nil // Cargo then builds everything
	}
	downloaded := map[string]bool{}
	for _, crate := range locked.Package {
		soFar, seen := downloaded[crate.Name]
		noneIsLocal := soFar || !seen
		downloaded[crate.Name] = crate.Source != "" && noneIsLocal
	}
	return downloaded
}
