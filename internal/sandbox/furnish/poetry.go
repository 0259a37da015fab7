package furnish

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
)

// poetryChoices is the file in which Poetry records the version of Python that each project uses.
const poetryChoices = "envs.toml"

// showPoetryEnvironments gives the command the environments that Poetry keeps outside the checkout. Like one inside
// it, they can be changed, and the user's stay as they are.
func (j *job) showPoetryEnvironments(ctx context.Context) error {
	users := abspath.Resolve(j.user.find(toolchain.PoetryEnvironments))
	variable := toolchain.PoetryEnvironments.Variables[0]
	if !disk.IsDir(users) || abspath.Within(j.View.Root, users) {
		return nil
	}
	if j.Overlays {
		j.Env[variable] = users
		return j.Layer(users, j.scratch("layers", "poetry"), users)
	}
	private := filepath.Join(j.savedDir(), "poetry")
	if !disk.IsDir(private) { // new, or emptied
		if err := errors.Join(disk.MakeDirs(private), disk.Remove(j.scratch("poetry.ready"))); err != nil {
			return err
		}
	}
	j.Env[variable] = private
	j.AllowWrites(private)
	return once(j.scratch("poetry.ready"), func() error { return j.mirrorPoetryEnvironments(ctx, users, private) })
}

// mirrorPoetryEnvironments leaves in private the environments of the repository's projects and nothing else, under
// the names that Poetry looks for in the copy.
func (j *job) mirrorPoetryEnvironments(ctx context.Context, users, private string) error {
	root, err := os.OpenRoot(private)
	if err != nil {
		return err
	}
	defer root.Close()
	var hashes []string // in pairs: the checkout's, and the copy's
	kept := map[string]bool{}
	for _, manifest := range filesNearTop(j.View.Copy)["pyproject.toml"] {
		project := filepath.Dir(manifest)
		from := poetryHash(filepath.Join(j.View.Root, project))
		to := poetryHash(filepath.Join(j.Top, project))
		hashes = append(hashes, from, to)
		for _, source := range disk.Glob(users, "*-"+from+"-py*") {
			if j.Options.Seal.Denies(source) {
				continue
			}
			name := strings.Replace(filepath.Base(source), from, to, 1)
			m := mirror{from: j.View.Root, to: j.Top, storeFrom: source, storeTo: filepath.Join(private, name)}
			m.linkLarge = measure(source, largeTree).exceeds(largeTree)
			err = errors.Join(err, m.sync(ctx, source, root, name, mirrorScope{}))
			kept[name] = true
		}
	}
	for _, path := range disk.Glob(private, "*") {
		if name := filepath.Base(path); !kept[name] {
			err = errors.Join(err, disk.RemoveIn(root, name))
		}
	}
	choices, _ := os.ReadFile(filepath.Join(users, poetryChoices)) // only `poetry env use` writes it
	return errors.Join(err, disk.WriteIn(root, poetryChoices, strings.NewReplacer(hashes...).Replace(string(choices)), 0o644))
}

// poetryHash is the part of an environment's name that stands for the project's directory.
func poetryHash(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return base64.URLEncoding.EncodeToString(sum[:])[:8]
}
