package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/host"
	"bungyo/internal/base/lazy"
)

// The kernel does not say which files it kept from a command. So the paths in a failed command's errors are held
// against the sandbox's rules and the user's real files, and those that would have worked outside are refusals.

// tailBytes is how much of the end of a command's output is searched.
const tailBytes = 64 << 10

var pathInText = lazy.Regexp("(?:^|[\\s'\"‘`(=])(/[^\\s'\"’`:,;)]+)")

// noteRefusedFiles looks through the output of a command that failed.
func (j *job) noteRefusedFiles(output string) {
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		denied := strings.Contains(lower, "permission denied") || strings.Contains(lower, "read-only file system") ||
			strings.Contains(lower, "operation not permitted")
		complains := denied || strings.Contains(lower, "no such file")
		if !complains || strings.Contains(lower, "warn") {
			continue
		}
		// Earlier paths name the program that complains, or its source.
		if paths := pathInText().FindAllStringSubmatch(line, -1); paths != nil {
			j.noteRefusedFile(filepath.Clean(paths[len(paths)-1][1]), denied)
		}
	}
}

// noteRefusedFile judges a path that a command was denied, or else did not find.
func (j *job) noteRefusedFile(path string, denied bool) {
	ours := []string{j.view.Root, j.view.Copy, j.view.Scratch, j.options.CacheDir, "/proc", "/dev"}
	resolved := abspath.Resolve(path)
	if abspath.WithinAny(ours, resolved) || abspath.WithinAny(j.options.Hide, resolved) || j.options.Seal != nil {
		return
	}
	r := ruleAt(j.rules, resolved)
	isShown := r.access != hidden
	if r.access == writable { // a private home or /tmp in the place of the user's
		isShown = denied || disk.Exists(r.sources[0], resolved[len(r.path):])
	}
	info, err := os.Stat(resolved)
	isDir := err == nil && info.IsDir()
	isFile := err == nil && info.Mode().IsRegular()
	isOrdinary := isDir || isFile
	switch {
	case !isShown && isOrdinary && unix.Access(resolved, unix.R_OK) == nil:
		j.refused.add(Refusal{Kind: RefusedFile, Subject: path, Remedy: "--sandbox-read lets commands read it"})
	case !denied || r.access == writable || r.access == layered:
	case isFile && unix.Access(resolved, unix.W_OK) == nil && info.Mode()&0o111 == 0,
		err != nil && unix.Access(filepath.Dir(resolved), unix.W_OK) == nil:
		j.refused.add(Refusal{Kind: RefusedFile, Subject: "writing " + path, Remedy: "write below $TMPDIR or in the repository"})
	}
}

// noteMissedDownload stands in for the attempt that a tool did not make because it was set to work from its cache.
func (j *job) noteMissedDownload(output string) {
	words := strings.Join(strings.Fields(output), " ") // some tools wrap their errors
	printed := func(message string) bool { return strings.Contains(words, message) }
	if j.offline() && slices.ContainsFunc(j.user.tools.OfflineErrors, printed) {
		j.refused.add(missingEntry(RefusedRegistry, "the package index", host.Registries))
	}
}
