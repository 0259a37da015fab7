package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/abspath"
)

// parseGlob reads a pattern as .gitignore does, except that ~/ is the home directory and // the file
// system's root. It returns a glob that is absolute, or relative to the repository's root.
func (c *Config) parseGlob(pattern string) (string, error) {
	glob := strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
	switch {
	case strings.HasPrefix(glob, "!"):
		return "", fmt.Errorf("%s is an exception, and there can be none; list only what is to be hidden", quote(pattern))
	case strings.HasPrefix(glob, "~/"):
		glob = path.Join(abspath.Resolve(c.env["HOME"]), glob[2:])
	case strings.HasPrefix(glob, "//"):
		glob = path.Clean(glob)
	case !strings.Contains(strings.TrimSuffix(glob, "/**"), "/"):
		glob = path.Join("**", glob)
	default:
		glob = path.Clean(strings.TrimPrefix(glob, "/"))
	}
	if !doublestar.ValidatePattern(glob) {
		return "", fmt.Errorf("%s is not a valid glob, such as data/**/*.csv", quote(pattern))
	}
	return glob, nil
}

// readDenials takes the Read rules that Claude Code's settings deny, the user's and the project's.
func (c *Config) readDenials() (err error) {
	userDir := cmp.Or(c.env["CLAUDE_CONFIG_DIR"], filepath.Join(c.env["HOME"], ".claude"))
	if filepath.IsAbs(userDir) {
		err = c.readDenialsIn(filepath.Join(userDir, "settings.json"), "/"+abspath.Resolve(userDir))
	}
	if c.root == "" {
		return err
	}
	return errors.Join(err,
		c.readDenialsIn(filepath.Join(c.root, ".claude", "settings.json"), ""),
		c.readDenialsIn(filepath.Join(c.root, ".claude", "settings.local.json"), ""))
}

// readDenialsIn reads one file. anchor is what goes before a pattern that begins with a single slash.
func (c *Config) readDenialsIn(file, anchor string) error {
	data, err := readFile(file, 0)
	if err != nil && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, errNotRegular) {
		return fmt.Errorf("cannot read %s, which may deny files to models: %w", file, err)
	}
	if !strings.Contains(string(data), "Read(") {
		return nil
	}
	var settings struct{ Permissions struct{ Deny []string } }
	if err := json.Unmarshal(data, &settings); err != nil {
		return fmt.Errorf("cannot tell which files %s denies to models; make it valid JSON, "+
			"with permissions.deny a list of strings and no comments or trailing commas", file)
	}
	for _, rule := range settings.Permissions.Deny {
		pattern, isRead := strings.CutPrefix(strings.TrimSpace(rule), "Read(")
		pattern = strings.TrimSpace(strings.TrimSuffix(pattern, ")"))
		if !isRead || pattern == "" {
			continue
		}
		if strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//") {
			pattern = anchor + pattern
		}
		glob, err := c.parseGlob(pattern)
		if err != nil {
			c.ignore("a Read rule in "+file, err.Error())
			continue
		}
		c.DeniedReads = append(c.DeniedReads, glob)
	}
	return nil
}
