package patch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"

	"bungyo/internal/base/disk"
)

// commit writes the files that have changed, and returns their paths.
func (t *tree) commit() (paths []string, err error) {
	t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.now == f.disk })
	if len(t.files) == 0 {
		return nil, errors.New("the edit changes nothing: the files already read that way")
	}
	for _, f := range t.files {
		if len(f.now.text) > maxFileSize {
			return nil, refusal(f.path, errFileTooLarge)
		}
		if f.now.raw, err = f.charset.Encode(f.now.text, f.now.raw); err != nil {
			return nil, refusal(f.path, err)
		}
		paths = append(paths, f.path)
	}
	backups := map[string]string{}
	if err := t.write(backups); err != nil {
		if undoErr := t.rollBack(backups); undoErr != nil {
			return nil, fmt.Errorf("writing failed (%w) and so did putting the files back (%w); the originals are %v", err, undoErr, backups)
		}
		return nil, fmt.Errorf("nothing was changed, because writing failed: %w", err)
	}
	for name, backup := range backups {
		_ = t.root.Remove(backup) // a failure does not affect the patch
		t.prune(path.Dir(name))
	}
	return paths, nil
}

// write moves the old files aside, noting where in backups, and then writes the new ones.
// That can be taken back even on a full disk.
func (t *tree) write(backups map[string]string) error {
	for _, f := range t.files {
		if f.disk.exists {
			backup := ".bungyo-patch-" + rand.Text()
			if err := t.root.Rename(f.path, backup); err != nil {
				return err
			}
			backups[f.path] = backup
		}
	}
	for _, f := range t.files {
		if !f.now.exists {
			continue
		}
		f.written = true
		err := cmp.Or(t.root.MkdirAll(path.Dir(f.path), 0o777), t.root.WriteFile(f.path, []byte(f.now.raw), 0o666))
		if err == nil && f.now.mode != 0 {
			err = t.root.Chmod(f.path, f.now.mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) rollBack(backups map[string]string) (err error) {
	for _, f := range t.files {
		if f.written {
			_ = t.root.Remove(f.path) // it may be the one that could not be written
			t.prune(path.Dir(f.path))
		}
	}
	for name, backup := range backups {
		err = errors.Join(err, t.root.MkdirAll(path.Dir(name), 0o777), t.root.Rename(backup, name))
	}
	return err
}

// prune removes dir and those above it while they are empty, as git does.
func (t *tree) prune(dir string) {
	for dir != "." && disk.IsPlainDir(t.root, dir) && t.root.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
}
