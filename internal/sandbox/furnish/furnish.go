// Package furnish makes the user's tools work in a sandbox: it brings toolchains, warm caches, settings without
// their credentials, and the ignored files of the checkout. Commands never write to the user's own.
//
// It confines nothing. All that it can do to a command is in [sandbox.Room].
package furnish

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"sync"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/proxy"
)

// Sandbox returns a sandbox in which the user's tools work. It does no work.
func Sandbox(options sandbox.Options) *sandbox.Sandbox {
	options.Furnisher = New(options.Env)
	return sandbox.New(options)
}

// New returns the furnisher for the user who has this environment.
func New(environ []string) sandbox.Furnisher {
	return furnisher{sync.OnceValue(func() *user { return newUser(environ) })}
}

type furnisher struct{ user func() *user }

func (f furnisher) Tools() sandbox.Tools {
	u := f.user()
	tools := sandbox.Tools{
		Installed: u.toolchains(), Credentials: u.credentials(),
		OutputVariables: toolchain.OutputVariables, OfflineErrors: toolchain.OfflineErrors,
	}
	for _, c := range toolchain.Caches {
		if c.Opaque {
			tools.OpaqueCaches = append(tools.OpaqueCaches, u.cacheDir(c))
		} else {
			tools.Caches = append(tools.Caches, u.cacheDir(c))
		}
	}
	return tools
}

func (f furnisher) Registries() []proxy.Destination { return f.user().registries() }

// A job furnishes one room.
type job struct {
	*sandbox.Room
	user *user
}

func (f furnisher) Furnish(ctx context.Context, room *sandbox.Room) error {
	j := job{room, f.user()}
	maps.Copy(j.Env, envvar.Parse(toolchain.UnattendedEnv))
	maps.Copy(j.Env, envvar.Parse(freshResultVariables(j.Env["GODEBUG"])))
	if j.Offline {
		maps.Copy(j.Env, envvar.Parse(toolchain.OfflineEnv))
	}
	if j.Tier != sandbox.None {
		if err := j.furnishHome(); err != nil {
			return err
		}
		if err := j.warmCaches(ctx); err != nil {
			return err
		}
	}
	if j.Tier == sandbox.Seatbelt {
		if err := j.adaptToMacOS(); err != nil {
			return err
		}
	}
	if err := j.showCopy(ctx); err != nil {
		return err
	}
	j.sealCaches()
	out, err := MakeOut(j.View)
	j.AllowWrites(out)
	j.Env["BUNGYO_OUT"] = out
	return err
}

// MakeOut makes the directory that is $BUNGYO_OUT in a view, and returns it.
func MakeOut(v sandbox.View) (string, error) {
	out := cmp.Or(v.Out, filepath.Join(v.Scratch, "out"))
	// A command may have put a link in its place, so only its parent is resolved.
	out = filepath.Join(abspath.Resolve(filepath.Dir(out)), filepath.Base(out))
	return out, disk.MakeDirs(out)
}

func (j *job) scratch(names ...string) string {
	return filepath.Join(j.View.Scratch, filepath.Join(names...))
}
