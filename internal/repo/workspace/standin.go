package workspace

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

var (
	rejected = lazy.Regexp(`(?i)authentication failed|access denied for user|wrongpass|(?:invalid|incorrect)[ _-](?:x-)?api[ _-]?key|` +
		`bad credentials|bad decrypt|decryption failed|mac is invalid|InvalidAccessKeyId|SignatureDoesNotMatch`)
	invalid = lazy.Regexp(`(?i)invalid|incorrect|malformed|wrong|must be|not valid|rejected|could not|cannot`)
	missing = lazy.Regexp(`(?i)no such file|ENOENT|not found|cannot (?:find|open)|can't open|does not exist|missing`)
)

// Suspects returns the withheld files that a failed command's output points to: the .env files
// whose stand-ins it found wrong, and the other files that it could not use.
func (r *Repo) Suspects(output string) (envFiles, others []string) {
	found := r.learned.Load()
	if found == nil {
		return nil, nil
	}
	for _, name := range filePaths(found.secrets) {
		standIn, replaced := r.Secrets().StandIn(name, r.head(name, maxLooseSize))
		blamed := func() bool {
			return r.Secrets().HasStandIn(output) || rejected().MatchString(output) ||
				slices.ContainsFunc(replaced, func(key string) bool { return complains(output, key, invalid().MatchString) })
		}
		wrong := len(replaced) > 0 && blamed()
		missed := standIn == nil && complains(output, path.Base(name), missing().MatchString)
		switch {
		case wrong && isEnvFile(name):
			envFiles = append(envFiles, name)
		case wrong || missed:
			others = append(others, name)
		}
	}
	for _, name := range filePaths(found.hidden) {
		if complains(output, name, missing().MatchString) {
			others = append(others, name)
		}
	}
	return envFiles, others
}

func complains(output, subject string, isComplaint func(line string) bool) bool {
	for line := range strings.Lines(output) {
		if strings.Contains(line, subject) && isComplaint(line) {
			return true
		}
	}
	return false
}

func isEnvFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.Contains(base, "env") || base == ".dev.vars"
}

// RevealEnvFiles puts the user's real .env files in place of the stand-ins of the copy in dir.
func (r *Repo) RevealEnvFiles(dir string) error {
	found := r.learned.Load()
	if found == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := writer{root: root}
	defer w.close()
	for _, f := range found.secrets {
		if _, err := root.Lstat(f.path); err != nil || !isEnvFile(f.path) {
			continue
		}
		content := r.head(f.path, maxLooseSize)
		r.Secrets().AddFile(f.path, content) // the user may have changed it since the run began
		if err := w.put(f.path, modeFile, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
