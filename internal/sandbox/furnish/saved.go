package furnish

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"bungyo/internal/base/disk"
)

const manifestFile = "ignored.json"

// A manifest records in Scratch how the ignored paths were brought into a copy since it was last reset.
type manifest struct {
	Copy     string
	SavedDir string `json:"Parking"` // where the copy's large directories are kept between uses
	Brought  map[string]arrangement
}

func readManifest(scratch string) (m manifest) {
	if data, err := os.ReadFile(filepath.Join(scratch, manifestFile)); err != nil || json.Unmarshal(data, &m) != nil {
		return manifest{Brought: map[string]arrangement{}} // none yet, or cut short by a crash
	}
	return m
}

func (m manifest) write(scratch string) error {
	data, err := json.Marshal(m)
	return errors.Join(err, os.WriteFile(filepath.Join(scratch, manifestFile), data, 0o600))
}

func (j *job) savedDir() string {
	return filepath.Join(j.Options.CacheDir, "caches", "parked", nameFor(j.View.Copy))
}

// saveCostly moves the directories that took long to make out of the copy, before its owner clears it. They come back
// when a command next needs them, and are then checked against the user's. If saving fails, they are made again.
func (m manifest) saveCostly() {
	root, err := os.OpenRoot(m.Copy)
	if err != nil {
		return
	}
	defer root.Close()
	for name, a := range m.Brought {
		dir, saved := filepath.Join(m.Copy, name), filepath.Join(m.SavedDir, nameFor(name))
		builtByCargo := a.Method == absent && disk.Exists(dir, cargoMark)
		costly := a.Method == copied || a.Method == linked || builtByCargo
		if costly && disk.IsPlainDir(root, name) && disk.MakeDirs(m.SavedDir) == nil && disk.Remove(saved) == nil {
			_ = os.Rename(dir, saved)
		}
	}
}

// restoreSaved puts a saved directory back, if its place is free. The directories above it must be plain ones.
func (j *job) restoreSaved(name string) bool {
	saved := filepath.Join(j.savedDir(), nameFor(name))
	return syscall.Rename(saved, filepath.Join(j.View.Copy, name)) == nil // unlike os.Rename, it replaces an empty directory
}
