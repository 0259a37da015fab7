package sandbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"

	"bungyo/internal/disk"
)

const manifestFile = "ignored.json"

// A manifest records in Scratch how the ignored paths were brought into a copy since it was last reset.
type manifest struct {
	Copy    string
	Parking string // where the copy's large directories wait between uses
	Brought map[string]arrangement
}

func readManifest(scratch string) (m manifest) {
	if data, err := os.ReadFile(filepath.Join(scratch, manifestFile)); err != nil || json.Unmarshal(data, &m) != nil {
		return manifest{Brought: map[string]arrangement{}} // none yet, or cut short by a crash
	}
	return m
}

func (j *job) parking() string {
	return filepath.Join(j.options.CacheDir, "caches", "parked", nameFor(j.view.Copy))
}

// park moves the directories that took long to make out of the copy, before its owner clears it. They come back when
// a command next needs them, and are then checked against the user's. If parking fails, they are made again.
func (m manifest) park() {
	root, err := os.OpenRoot(m.Copy)
	if err != nil {
		return
	}
	defer root.Close()
	for name, a := range m.Brought {
		dir, spot := filepath.Join(m.Copy, name), filepath.Join(m.Parking, nameFor(name))
		costly := a.Method == copied || a.Method == linked || a.Method == absent && exists(dir, cargoMark)
		if costly && isPlainDir(root, name) && makeDirs(m.Parking) == nil && disk.Remove(spot) == nil {
			_ = os.Rename(dir, spot)
		}
	}
}

// unpark puts a parked directory back, if its place is free. The directories above it must be plain ones.
func (j *job) unpark(name string) bool {
	spot := filepath.Join(j.parking(), nameFor(name))
	return syscall.Rename(spot, filepath.Join(j.view.Copy, name)) == nil // unlike os.Rename, it replaces an empty directory
}
