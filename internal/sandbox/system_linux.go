package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"bungyo/internal/sandbox/helper"
)

// ownProgram works even after an upgrade has replaced the file.
func ownProgram() (string, error) { return selfLink, nil }

const selfLink = "/proc/self/exe"

// fionread is the ioctl that counts the bytes in a pipe.
const fionread = syscall.TIOCINQ

func probeSystem(options Options) support {
	abi, _ := ll.LandlockGetABIVersion() // negative without Landlock
	s := support{Status: Status{Tier: Full}, overlays: true, landlock: max(abi, 0)}
	advice := "The sandbox's tier is set to reduced. Unset it to get the full sandbox."
	if options.Tier != Reduced {
		err := s.settle(options.CacheDir)
		if err != nil {
			s.overlays = false
			err = s.settle(options.CacheDir)
		}
		if err == nil {
			return s
		}
		advice = fmt.Sprintf("Namespaces do not work here (%v). To get the full sandbox, %s.", err, namespaceRemedy())
	}
	s.Status = Status{Reduced, advice}
	s.overlays = false
	err := errors.New("it needs Linux 5.13 or later with Landlock enabled")
	if s.landlock > 0 {
		err = s.settle(options.CacheDir)
	}
	if err != nil {
		s.Status = Status{None, fmt.Sprintf("%s The reduced sandbox does not work either (%v).", advice, err)}
	}
	return s
}

// settle tries the support. A process can have only one seccomp listener, so where it has one, it does without
// bungyo's and says what that costs.
func (s *support) settle(cacheDir string) error {
	err := try(*s, cacheDir)
	if err != nil && strings.Contains(err.Error(), os.NewSyscallError("seccomp", syscall.EBUSY).Error()) {
		s.unsupervised = true
		err = try(*s, cacheDir)
	}
	if err != nil || !s.unsupervised {
		return err
	}
	loss := "Commands reach other machines only through the proxy variables, and a port of localhost only if allow_hosts names it"
	if s.Tier == Reduced {
		loss = "Commands cannot connect without --allow-network, change modes or times, or list processes"
	}
	s.Advice = strings.TrimSpace(s.Advice + " Another seccomp listener is in place, as in WSL2 with mirrored networking. " + loss +
		". To lift that, set networkingMode=nat in .wslconfig, or run bungyo outside the container.")
	return nil
}

// procFile returns the text of a file in /proc, which is empty if this kernel lacks it.
func procFile(name string) string {
	content, _ := os.ReadFile("/proc/" + name)
	return strings.TrimSuffix(string(content), "\n")
}

func namespaceRemedy() string {
	switch {
	case procFile("sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "give bungyo an AppArmor profile that allows `userns` (docs/safety.md has one), or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
	case procFile("sys/user/max_user_namespaces") == "0":
		return "run `sudo sysctl user.max_user_namespaces=15000`"
	case procFile("sys/kernel/unprivileged_userns_clone") == "0":
		return "run `sudo sysctl kernel.unprivileged_userns_clone=1`"
	default:
		return "use Linux 5.12 or later with user namespaces allowed; in Docker, pass `--security-opt` with each of `seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`"
	}
}

// confine puts the tier's part into the plan, and returns its Landlock ruleset if it has one.
func (j *job) confine(plan *helper.Plan) (ruleset *os.File, err error) {
	if j.support.Tier == None {
		return nil, nil
	}
	if err := j.filterCalls(plan); err != nil {
		return nil, err
	}
	if j.support.Tier == Full {
		return j.confineFully(plan)
	}
	return j.confineInPlace(plan)
}
