package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"bungyo/internal/base/text"
)

// ProjectFile is the name of a repository's settings, at its root.
const ProjectFile = "bungyo.toml"

const maxWarnings = 20

// A rule says why a project may not turn the user's own settings into those it
// asks for, or "" if it may.
type rule func(own, asked *Config) (objection string)

func anyValue(_, _ *Config) string { return "" }

func noHigher[T cmp.Ordered](limit func(*Config) *T) rule {
	return func(own, asked *Config) string {
		if *limit(asked) > *limit(own) {
			return "a repository may lower this limit but not raise it"
		}
		return ""
	}
}

func onlyTo(safe bool, place func(*Config) *bool) rule {
	return func(own, asked *Config) string {
		if *place(asked) != safe && *place(own) == safe {
			return fmt.Sprintf("a repository may only set this to %t", safe)
		}
		return ""
	}
}

// usersModels lets a project choose among the providers that the user works with. Having a provider's key in the
// environment does not count as working with it.
func usersModels(own, asked *Config) string {
	mine := own.models()
	for r, m := range asked.models() {
		sameProvider := func(o Model) bool { return o.Provider == m.Provider }
		followsUsersCodex := r != int(implementer) && own.Implementer.Provider == Codex
		switch {
		case m.Name == "":
		case m.Provider == Codex && !sameProvider(mine[r]) && !followsUsersCodex:
			return "a repository may not hand a role to Codex, whose sandbox is weaker"
		case slices.ContainsFunc(mine, func(o Model) bool { return o.String() == m.String() }):
		case !own.Providers[m.Provider].declared && !slices.ContainsFunc(mine, sameProvider):
			return notSetUp(m.Provider)
		case own.Providers[m.Provider].charges() && !own.priced(m):
			return fmt.Sprintf("%s has no price, so your budget would not bind it", quote(m.String()))
		}
	}
	return ""
}

func notSetUp(provider string) string {
	return fmt.Sprintf("you have not set up the provider %s", quote(provider))
}

// filterProject reads the project's file, and returns the entries that c, the
// user's own settings, can accept and a warning for each of the others.
func (c *Config) filterProject(root string) (accepted []entry, warnings []string, err error) {
	// A link could make a message quote any file of the user's.
	data, err := readFile(filepath.Join(root, ProjectFile), syscall.O_NOFOLLOW)
	if errors.Is(err, errNotRegular) || errors.Is(err, errTooLarge) {
		return nil, []string{fmt.Sprintf("%s ignored: %v", ProjectFile, err)}, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", ProjectFile, err)
	}
	entries, err := parseFile(ProjectFile, data)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		objection, err := c.refusal(e, entries)
		switch {
		case err != nil:
			return nil, nil, err
		case objection == "":
			accepted = append(accepted, e)
		default:
			warnings = append(warnings, fmt.Sprintf("%s ignored: %s", e.where(), objection))
		}
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("%s: %s ignored", ProjectFile, text.Count(more, "more setting")))
	}
	return accepted, warnings, nil
}

func (c *Config) refusal(e entry, file []entry) (objection string, err error) {
	const usersOnly = "only your own configuration can set it"
	if e.in(mcpTable) {
		return "", nil // the user is asked
	}
	if e.in(providersTable) || e.in(pricesTable) {
		return usersOnly, nil
	}
	s, err := lookup(e)
	if err != nil {
		return "", e.wrapError(err)
	}
	if s.project == nil {
		return usersOnly, nil
	}
	asked, err := c.with([]entry{e})
	if unknown, ok := errors.AsType[*unknownProviderError](err); ok {
		// A provider that the project describes, or that resembles none of the user's, is somebody else's provider and
		// not a typo.
		described := slices.ContainsFunc(file, func(o entry) bool { return o.in(providersTable) && text.Plain(o.path[1]) == unknown.name })
		if described || text.Nearest(unknown.name, unknown.known) == "" {
			return notSetUp(unknown.name), nil
		}
	}
	if err != nil {
		return "", err
	}
	return s.project(c, asked), nil
}
