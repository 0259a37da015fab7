package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"bungyo/internal/base/abspath"
)

// OutPrefix begins the ref of a file that a command left in $BUNGYO_OUT.
const OutPrefix = "out:"

// WithOut returns the same files, with these directories behind the refs that begin with [OutPrefix].
func (f *Files) WithOut(dirs ...string) *Files {
	opts := f.opts
	opts.Out = dirs
	return Open(opts)
}

// outName returns the name below $BUNGYO_OUT that a path stands for. Models also write it as the shell does, or as a tool printed it.
func (v *view) outName(name string) (string, bool) {
	for _, prefix := range []string{OutPrefix, "$BUNGYO_OUT"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return path.Join(".", rest), true
		}
	}
	for _, dir := range v.opts.Out {
		if rel, ok := abspath.Relative(dir, name); ok && path.IsAbs(name) {
			return rel, true
		}
	}
	return "", false
}

// findAnywhere is find, for a name that may also be in $BUNGYO_OUT. Of several files with that name, it takes the newest.
func (v *view) findAnywhere(name string) (place, error) {
	rel, isOut := v.outName(name)
	if !isOut {
		return v.find(name)
	}
	var newest place
	var written time.Time
	for _, dir := range v.opts.Out {
		p, err := v.inside(dir, rel)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return place{}, fmt.Errorf("%s %w", name, err)
		}
		if info, statErr := os.Lstat(filepath.Join(dir, p.rel)); err == nil && statErr == nil && !info.ModTime().Before(written) {
			newest = p
			written = info.ModTime()
		}
	}
	if newest.root == "" {
		return place{}, fmt.Errorf("%s %w; a command must first write it to $BUNGYO_OUT", name, missingError{})
	}
	newest.name = OutPrefix + rel
	return newest, nil
}
