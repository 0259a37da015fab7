package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"
)

// pinFingerprints keeps Cargo from trusting the user's build of the repository's own crates. Cargo goes by file
// times, so it would take a build of the user's sources for a build of the copy's, if only it is newer. The overlay's
// upper directory gets the fingerprints of downloaded crates alone, and hides the user's, now and later.
func pinFingerprints(ctx context.Context, target, upper string) error {
	if err := makeDirs(upper); err != nil {
		return err
	}
	root, err := os.OpenRoot(upper)
	if err != nil {
		return err
	}
	defer root.Close()
	downloaded := downloadedCrates(filepath.Join(filepath.Dir(target), "Cargo.lock"))
	usual := []string{filepath.Join(target, "debug/.fingerprint"), filepath.Join(target, "release/.fingerprint")}
	for _, dir := range append(glob(target, "*/.fingerprint", "*/*/.fingerprint"), usual...) {
		name := dir[len(target)+1:]
		if err := root.MkdirAll(name, 0o755); err != nil {
			return err
		}
		if err := unix.Lsetxattr(filepath.Join(upper, name), "user.overlay.opaque", []byte("y"), 0); err != nil {
			return os.NewSyscallError("setxattr", err)
		}
		for _, unit := range glob(dir, "*-*") {
			base := filepath.Base(unit)
			if !downloaded[base[:strings.LastIndexByte(base, '-')]] {
				continue
			}
			if err := (mirror{}).sync(ctx, unit, root, filepath.Join(name, base), mirrorScope{dependencies: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// downloadedCrates returns the names in a lock file that only ever stand for crates from a registry or git.
func downloadedCrates(lockFile string) map[string]bool {
	var locked struct {
		Package []struct{ Name, Source string }
	}
	data, err := os.ReadFile(lockFile)
	if err != nil || toml.Unmarshal(data, &locked) != nil {
		return nil // Cargo then builds everything
	}
	downloaded := map[string]bool{}
	for _, crate := range locked.Package {
		soFar, seen := downloaded[crate.Name]
		downloaded[crate.Name] = crate.Source != "" && (soFar || !seen)
	}
	return downloaded
}
