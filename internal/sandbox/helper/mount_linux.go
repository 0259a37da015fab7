package helper

import (
	"bytes"
	"errors"
	"os"
	"path"
	"strconv"
	"syscall"
)

// buildRoot replaces the root file system with the plan's mounts. It opens every source, then leaves the user's
// tree, and only then resolves targets: a link that an earlier command planted cannot lead out.
func buildRoot(plan Plan) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return pathError("mount", "/", err)
	}
	detached := make([]uintptr, len(plan.Mounts))
	for i, m := range plan.Mounts {
		var err error
		if detached[i], err = m.open(); err != nil {
			return pathError("mount", m.Target, err)
		}
	}
	root, err := enterEmptyRoot()
	if err != nil {
		return err
	}
	for i, m := range plan.Mounts {
		if err := m.attach(detached[i]); err != nil {
			return pathError("mount", m.Target, err)
		}
		if access := m.access(plan.WriteAccess); plan.Landlock && access != 0 && detached[i] != 0 {
			if err := allowBeneath(detached[i], access); err != nil {
				return pathError("allow", m.Target, err)
			}
		}
	}
	return setAttrs(root, 0, attrReadOnly)
}

func enterEmptyRoot() (root uintptr, err error) {
	if root, err = emptyDirectory(); err != nil {
		return 0, err
	}
	if err := moveMount(root, "/proc"); err != nil { // any directory would do
		return 0, err
	}
	if err := syscall.Fchdir(int(root)); err != nil {
		return 0, os.NewSyscallError("fchdir", err)
	}
	if err := syscall.PivotRoot(".", "."); err != nil {
		return 0, os.NewSyscallError("pivot_root", err)
	}
	return root, os.NewSyscallError("umount", syscall.Unmount(".", syscall.MNT_DETACH))
}

func emptyDirectory() (uintptr, error) {
	return newFileSystem("tmpfs", attrNoSuid|attrNoDev, option{"mode", "755"})
}

// open returns the detached mount, or 0 if there is nothing to mount.
func (m Mount) open() (uintptr, error) {
	const plain = attrNoSuid | attrNoDev
	switch m.Kind {
	case ReadOnly:
		mount, err := cloneTree(m.Sources[0], plain|attrReadOnly)
		if errors.Is(err, syscall.ENOENT) {
			return 0, nil
		}
		return mount, err
	case Writable:
		return cloneTree(m.Sources[0], plain)
	case Device:
		return cloneTree(m.Sources[0], attrReadOnly) // stops chmod, not writing
	case Overlay:
		if mount, err := openOverlay(m.Sources); err == nil {
			return mount, nil
		}
		return cloneTree(m.Sources[2], plain|attrReadOnly)
	case Memory:
		return emptyDirectory()
	case Cover:
		if info, err := os.Stat(append(m.Sources, m.Target)[0]); err == nil && info.IsDir() { // a source is what shows at the target
			return emptyDirectory()
		}
		return cloneTree(os.DevNull, plain|attrReadOnly) // a device that cannot be opened
	case Proc:
		return newFileSystem("proc", plain|attrReadOnly)
	case Terminals:
		return newFileSystem("devpts", attrNoSuid, option{"ptmxmode", "666"})
	}
	return 0, nil
}

// openOverlay names the layers by descriptor, because their paths may be long or hold separators.
func openOverlay(layers []string) (uintptr, error) {
	// A volatile overlay is not synced when it is unmounted, which would flush the whole disk. It leaves a mark in
	// its work directory that refuses the next mount.
	if err := os.RemoveAll(layers[1] + "/work/incompat"); err != nil {
		return 0, err
	}
	// The kernel makes these directories with no permissions, which would stop their owner from deleting the cache.
	defer func() {
		for _, dir := range []string{"/work", "/work/incompat", "/work/incompat/volatile"} {
			_ = os.Chmod(layers[1]+dir, 0o700) // it is absent if the mount failed
		}
	}()
	names := make([][]byte, len(layers))
	for i, layer := range layers {
		fd, err := syscall.Open(layer, oPath|syscall.O_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		defer syscall.Close(fd)
		names[i] = []byte(descriptorDir + "/" + strconv.Itoa(fd))
	}
	lower := string(bytes.Join(names[2:], []byte(":")))
	return newFileSystem("overlay", attrNoSuid|attrNoDev, option{"upperdir", string(names[0])}, option{"workdir", string(names[1])},
		option{"lowerdir", lower}, option{key: "userxattr"}, option{key: "volatile"})
}

func (m Mount) attach(mount uintptr) error {
	if m.Kind == Link {
		// Links are second names for what is mounted elsewhere. Where one cannot be made, the user's own shows.
		_ = os.MkdirAll(path.Dir(m.Target), 0o755)
		_ = os.Symlink(m.Sources[0], m.Target)
	}
	if mount == 0 {
		return nil
	}
	if _, err := os.Stat(m.Target); err != nil {
		if m.Kind == Cover {
			return nil
		}
		err := makeMountPoint(mount, m.Target)
		if m.Kind == Overlay && errors.Is(err, syscall.EROFS) {
			return nil // the user has chosen to show the directory above it, read-only
		}
		if err != nil {
			return err
		}
	}
	return moveMount(mount, m.Target)
}

func makeMountPoint(mount uintptr, target string) error {
	var source syscall.Stat_t
	if err := syscall.Fstat(int(mount), &source); err != nil {
		return err
	}
	if source.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		return os.MkdirAll(target, 0o755)
	}
	if err := os.MkdirAll(path.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, nil, 0o644)
}

// access returns those of the Landlock rights in write that the mount needs.
func (m Mount) access(write uint64) uint64 {
	const writeFile, truncate = 1 << 1, 1 << 14
	switch m.Kind {
	case Writable, Overlay, Memory, Terminals:
		return write
	case Device:
		return write & (writeFile | truncate)
	}
	return 0
}
