package helper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	plain    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY
)

// buildRoot replaces the root file system with the plan's mounts. It opens every source, then leaves the user's
// tree, and only then resolves targets: a link that an earlier command planted cannot lead out.
func buildRoot(plan Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return pathError("mount", "/", err)
	}
	detached := make([]int, len(plan.Mounts))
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
		if err := errors.Join(m.attach(detached[i]), plan.allowWrites(m.Kind, detached[i])); err != nil {
			return pathError("mount", m.Target, err)
		}
	}
	return unix.MountSetattr(root, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: readOnly})
}

func enterEmptyRoot() (root int, err error) {
	if root, err = emptyDirectory(); err != nil {
		return 0, err
	}
	if err := moveMount(root, "/proc"); err != nil { // any directory would do
		return 0, err
	}
	if err := unix.Fchdir(root); err != nil {
		return 0, os.NewSyscallError("fchdir", err)
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return 0, os.NewSyscallError("pivot_root", err)
	}
	return root, os.NewSyscallError("umount", unix.Unmount(".", unix.MNT_DETACH))
}

func emptyDirectory() (int, error) { return newFileSystem("tmpfs", plain, "mode=755") }

// open returns the detached mount, or 0 if there is nothing to mount.
func (m Mount) open() (int, error) {
	switch m.Kind {
	case ReadOnly:
		mount, err := cloneTree(m.Sources[0], plain|readOnly)
		if errors.Is(err, unix.ENOENT) {
			return 0, nil
		}
		return mount, err
	case Writable:
		return cloneTree(m.Sources[0], plain)
	case Device:
		return cloneTree(m.Sources[0], readOnly) // stops chmod, not writing
	case Overlay:
		if mount, err := openOverlay(m.Sources); err == nil {
			return mount, nil
		}
		return cloneTree(m.Sources[2], plain|readOnly)
	case Memory:
		return emptyDirectory()
	case Cover:
		if info, err := os.Stat(m.Sources[0]); err == nil && info.IsDir() {
			return emptyDirectory()
		}
		return cloneTree(os.DevNull, plain|readOnly) // a device that cannot be opened
	case Proc:
		return newFileSystem("proc", plain|readOnly)
	case Terminals:
		return newFileSystem("devpts", unix.MOUNT_ATTR_NOSUID, "ptmxmode=666")
	}
	return 0, nil
}

// openOverlay names the layers by descriptor, because their paths may be long or hold separators.
func openOverlay(layers []string) (int, error) {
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
	names := make([]string, len(layers))
	for i, layer := range layers {
		fd, err := unix.Open(layer, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		names[i] = fmt.Sprint(descriptorDir, "/", fd)
	}
	lower := strings.Join(names[2:], ":")
	return newFileSystem("overlay", plain, "upperdir="+names[0], "workdir="+names[1], "lowerdir="+lower, "userxattr", "volatile")
}

func (m Mount) attach(mount int) error {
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
		if m.Kind == Overlay && errors.Is(err, unix.EROFS) {
			return nil // the user has chosen to show the directory above it, read-only
		}
		if err != nil {
			return err
		}
	}
	return moveMount(mount, m.Target)
}

func makeMountPoint(mount int, target string) error {
	var source unix.Stat_t
	if err := unix.Fstat(mount, &source); err != nil {
		return err
	}
	if source.Mode&unix.S_IFMT == unix.S_IFDIR {
		return os.MkdirAll(target, 0o755)
	}
	if err := os.MkdirAll(path.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, nil, 0o644)
}

// allowWrites adds to the ruleset the rights that a kind of mount needs.
func (p Plan) allowWrites(kind Kind, mount int) error {
	rule := unix.LandlockPathBeneathAttr{Parent_fd: int32(mount)}
	switch kind {
	case Writable, Overlay, Memory, Terminals:
		rule.Allowed_access = p.WriteAccess
	case Device:
		rule.Allowed_access = p.WriteAccess & (unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE)
	}
	if rule.Allowed_access == 0 {
		return nil
	}
	const beneath = unix.LANDLOCK_RULE_PATH_BENEATH
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(p.ruleset), beneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_add_rule", errno)
	}
	return nil
}

// cloneTree returns a detached copy of the mounts at and below path.
func cloneTree(path string, attrs uint64) (int, error) {
	mount, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return 0, os.NewSyscallError("open_tree", err)
	}
	return mount, unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attrs})
}

// newFileSystem returns a detached mount of a new file system. Each option is a flag, or KEY=VALUE.
func newFileSystem(kind string, attrs int, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, os.NewSyscallError("fsopen "+kind, err)
	}
	defer unix.Close(context)
	for _, option := range options {
		if key, value, hasValue := strings.Cut(option, "="); hasValue {
			err = cmp.Or(err, unix.FsconfigSetString(context, key, value))
		} else {
			err = cmp.Or(err, unix.FsconfigSetFlag(context, key))
		}
	}
	if err := cmp.Or(err, unix.FsconfigCreate(context)); err != nil {
		return 0, os.NewSyscallError("create "+kind, err)
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attrs)
}

func moveMount(mount int, target string) error {
	const flags = unix.MOVE_MOUNT_F_EMPTY_PATH | unix.MOVE_MOUNT_T_SYMLINKS
	return os.NewSyscallError("move_mount", unix.MoveMount(mount, "", unix.AT_FDCWD, target, flags))
}
