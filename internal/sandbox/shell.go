package sandbox

import (
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"bungyo/internal/base/disk"
)

// shellPath returns the program that runs commands. Models write bash, so it is bash wherever the system has one.
// PATH is not searched, because it may lead to a directory that commands cannot read.
var shellPath = sync.OnceValue(func() string {
	paths := []string{
		"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash", "/run/current-system/profile/bin/bash",
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return disk.Exists(path) }); i >= 0 {
		return paths[i]
	}
	return "/bin/sh"
})

// ShellName says which shell runs commands, in words for a model: "bash", "bash 3.2" or "sh".
func ShellName() string {
	if runtime.GOOS == "darwin" {
		return "bash 3.2"
	}
	return filepath.Base(shellPath())
}
