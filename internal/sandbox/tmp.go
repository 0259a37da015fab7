package sandbox

import (
	"os"
	"path/filepath"
	"syscall"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// Tests put sockets in their temporary directory, and a socket's whole path holds about 100 bytes. Where the
// directory cannot be mounted at /tmp, it is made in the system's, under a short name. A link in Scratch leads to it.
const (
	shortTmpLink   = "tmp.short"
	maxSystemTmp   = 24 // bytes
	shortTmpPrefix = "bungyo-"
)

// tmp is where the command finds its temporary directory.
func (j *job) tmp() string {
	if j.support.Tier == Full {
		return "/tmp"
	}
	return j.tmpDir
}

// makeTmp makes the command's temporary directory, which lasts until the view is reset.
func (j *job) makeTmp() error {
	j.tmpDir = j.scratch("tmp")
	if j.support.Tier == Reduced || j.support.Tier == Seatbelt {
		if short, err := j.makeShortTmp(); err == nil { // a long path is better than none
			j.tmpDir = short
			j.cleanups = append(j.cleanups, func() error {
				_ = syscall.Rmdir(short) // only if it is empty
				return nil
			})
		}
	}
	return disk.MakeDirs(j.tmpDir)
}

func (j *job) makeShortTmp() (string, error) {
	link := j.scratch(shortTmpLink)
	if dir, err := os.Readlink(link); err == nil {
		if os.Mkdir(dir, 0o700) == nil || isOwnDir(dir) {
			return dir, nil
		}
	}
	system := j.user.env["TMPDIR"]
	if !filepath.IsAbs(system) || len(system) > maxSystemTmp || abspath.Within(j.view.Root, abspath.Resolve(system)) {
		system = "/tmp"
	}
	dir, err := os.MkdirTemp(abspath.Resolve(system), shortTmpPrefix)
	if err != nil {
		return "", err
	}
	_ = os.Remove(link) // there is usually none
	return dir, os.Symlink(dir, link)
}

// isOwnDir reports whether a path is a directory of this user's. In /tmp, another user could have taken its name.
func isOwnDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func removeShortTmp(scratch string) error {
	dir, _ := os.Readlink(filepath.Join(scratch, shortTmpLink)) // the Full tier has none
	if !isOwnDir(dir) {
		return nil
	}
	return disk.Remove(dir)
}
