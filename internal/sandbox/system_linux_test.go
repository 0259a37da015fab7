package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox/helper"
	"bungyo/internal/testkit/testskip"
)

// rerun runs some of this package's tests again in a child process.
func rerun(t *testing.T, child *exec.Cmd, tests string) string {
	t.Helper()
	child.Args = append(child.Args, "-test.v", "-test.run", tests)
	output, err := child.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, regexp.MustCompile(`(?m)^ *(===|--- PASS).*\n`).ReplaceAll(output, nil))
	}
	return string(output)
}

func TestAsAnOrdinaryUser(t *testing.T) {
	const uid = 54321
	if os.Geteuid() != 0 {
		t.Skip("the other tests already are")
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "user") // t.TempDir is closed to others
	must(t, err)
	defer os.RemoveAll(dir)
	if err := os.Chown(dir, uid, uid); err != nil {
		testskip.Sandbox(t, "there is no other user here: %v", err)
	}
	program, err := os.Executable()
	must(t, err)
	must(t, exec.Command("install", "-m", "755", program, filepath.Join(dir, "test")).Run())
	child := exec.Command(filepath.Join(dir, "test"))
	child.Dir = dir
	child.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
	child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	output := rerun(t, child, ".")
	if machine().landlock > 0 && !strings.Contains(output, "--- PASS: TestTheUsersFilesCannotBeChanged/reduced ") {
		t.Errorf("the guards were not tested:\n%s", output)
	}
}

func TestWhereNamespacesAreRefused(t *testing.T) {
	if os.Getenv("NAMESPACES_REFUSED") != "" {
		if status := New(Options{}).Probe(); status.Tier != Reduced || !strings.Contains(status.Advice, "To get the full sandbox") {
			t.Errorf("got %+v, want the reduced tier and advice on getting the full one", status)
		}
		return
	}
	if best := machine(); best.Tier != Full || best.landlock == 0 {
		testskip.Sandbox(t, "it takes a namespace to refuse them in, and Landlock")
	}
	t.Parallel()
	program, err := os.Executable()
	must(t, err)
	// The limit belongs to the child's own user namespace.
	child := exec.Command("sh", "-c", `echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"`, "sh", program)
	child.Env = append(os.Environ(), "NAMESPACES_REFUSED=1", testskip.Required+"=") // it cannot have the full tier
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	output := rerun(t, child, "Refused|Cannot|OutOfReach|Network|Outlives")
	if !strings.Contains(output, "--- PASS: TestCredentialsCannotBeRead/reduced ") {
		t.Errorf("the guards were not tested:\n%s", output)
	}
}

// Docker's default filter refuses pidfd_getfd.
func TestWhereDescriptorsCannotBeDuplicated(t *testing.T) {
	if os.Getenv("NO_DUPLICATES") == "" {
		t.Parallel()
		program, err := os.Executable()
		must(t, err)
		child := exec.Command(program)
		child.Env = append(os.Environ(), "NO_DUPLICATES=1")
		rerun(t, child, "(Duplicated|AllowedPort|ThatListen|NetworkIsClosed|PostgresSocket|ARegistry)/^reduced$")
		return
	}
	filter := choose(callNumber, allBits, map[uint32]program{unix.SYS_PIDFD_GETFD: refuse(unix.EPERM)}, allow())
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		t.Fatal(errno)
	}
}

func TestTheTierCanBeCapped(t *testing.T) {
	if best := machine(); best.Tier != Full || best.landlock == 0 {
		testskip.Sandbox(t, "there is nothing to cap")
	}
	for limit, want := range map[Tier]Tier{"": Full, Full: Full, Reduced: Reduced, None: None} {
		cacheDir := t.TempDir()
		status := New(Options{Tier: limit, CacheDir: cacheDir}).Probe()
		if status.Tier != want {
			t.Errorf("capped at %q: tier = %s, want %s", limit, status.Tier, want)
		}
		if (status.Advice == "") != (want == Full) {
			t.Errorf("capped at %q: advice = %q, want some exactly if the tier is not full", limit, status.Advice)
		}
		if len(disk.Glob(cacheDir, "*")) > 0 {
			t.Errorf("capped at %q: the probe left %v behind", limit, disk.Glob(cacheDir, "*"))
		}
	}
}

func TestTheHelperStartsBeforeCostlyPackages(t *testing.T) {
	program, err := os.Executable()
	must(t, err)
	child := exec.Cmd{Path: program, Args: []string{helper.Name}, Env: []string{"GODEBUG=inittrace=1"}}
	trace, _ := child.CombinedOutput() // it fails for want of a plan
	if !strings.Contains(string(trace), "init os ") {
		t.Errorf("the trace does not show the initialisers:\n%s", trace)
	}
	for _, late := range []string{"net", "net/http", "regexp/syntax", "mime", "bungyo/internal/sandbox"} {
		if strings.Contains(string(trace), "init "+late+" ") {
			t.Errorf("%s was initialised before the helper ran:\n%s", late, trace)
		}
	}
}

// bungyo kills a helper that has hung up, and chooses the tier by its complaint.
func TestTheHelperComplainsBeforeItHangsUp(t *testing.T) {
	for range 30 {
		control, theirs, err := socketPair()
		must(t, err)
		var complaint strings.Builder
		child := exec.Cmd{Path: selfLink, Args: []string{helper.Name}, Stderr: &complaint, ExtraFiles: []*os.File{theirs}}
		must(t, errors.Join(child.Start(), theirs.Close()))
		must(t, syscall.Shutdown(int(control.Fd()), syscall.SHUT_WR)) // so that it gets no plan
		_, _, hungUp := helper.Receive(int(control.Fd()))
		_ = errors.Join(child.Process.Kill(), child.Wait(), control.Close())
		if hungUp == nil || complaint.Len() == 0 {
			t.Fatalf("got %v and the complaint %q, want both", hungUp, complaint.String())
		}
	}
}
