package furnish

import (
	"os"
	"path/filepath"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// showHooks makes the hooks that pre-commit has installed work. They are shown where they are, and the private home
// gets a copy of the database that names them. The rest of pre-commit's directory stays hidden.
func (j *job) showHooks() error {
	const settings, database = ".pre-commit-config.yaml", "db.db"
	// Under a seal, any hook may be another version of the repository.
	if j.Tier == sandbox.None || j.Options.Seal != nil || !disk.Exists(j.View.Copy, settings) {
		return nil
	}
	users := abspath.Resolve(j.user.find(toolchain.PreCommitHome))
	if abspath.Within(j.View.Root, users) {
		return nil
	}
	j.Show(disk.Glob(users, "repo*")...)
	home, err := os.OpenRoot(j.HomeDir)
	if err != nil {
		return err
	}
	defer home.Close()
	return once(j.scratch("hooks.ready"), func() error {
		if err := home.MkdirAll(toolchain.PreCommitHome.Path, 0o755); err != nil {
			return err
		}
		return copyIfNewer(filepath.Join(users, database), home, filepath.Join(toolchain.PreCommitHome.Path, database))
	})
}
