package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/secret"
)

var (
	// mirroredSetting matches the settings that shape git's answers. The others may hold credentials or run programs.
	mirroredSetting = lazy.Regexp(`^(core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|abbrev|` +
		`whitespace|sparsecheckout|sparsecheckoutcone)|index\.sparse|user\.(name|email)|init\.defaultbranch|` +
		`diff\.(algorithm|renames)|merge\.conflictstyle|branch\..+\.(remote|merge)|remote\..+\.(url|fetch))$`)
	// urlQuery matches a URL with a query, which may hold a token, and captures the rest.
	urlQuery = lazy.Regexp(`(://[^\s?]*)\?\S*`)
)

func withoutCredentials(text string) string {
	return urlQuery().ReplaceAllString(secret.WithoutURLCredentials(text), "$1")
}

// checkoutState returns HEAD's commit, and the files that hold HEAD, the stashes and any operation in progress.
func (r *Repo) checkoutState(ctx context.Context) (head string, files gitFiles) {
	files = gitFiles{}
	files.copyFrom(r.gitDir, "logs/HEAD", "*_HEAD", "MERGE_*", "BISECT_*", "rebase-merge", "rebase-apply", "sequencer")
	files.copyFrom(r.commonDir, "logs/"+stashRef)
	if stash := r.commitOf(ctx, stashRef); stash != "" {
		files[stashRef] = stash + "\n"
	}
	head = r.commitOf(ctx, "HEAD")
	files["HEAD"] = head + "\n"
	if branch := r.branch(ctx); branch != "" {
		files["HEAD"] = "ref: refs/heads/" + branch + "\n"
		files.copyFrom(r.commonDir, "logs/refs/heads/"+branch)
	}
	return head, files
}

// mirrorCheckout writes a .git in dir that has the checkout's state, index and settings.
func (c *Copy) mirrorCheckout(ctx context.Context, dir string, files gitFiles, p *past) error {
	r := c.repo
	c.userExcludes, _ = r.user.readExcludes(ctx, r.commonDir)
	maps.Copy(files, p.state)
	files.copyFrom(r.gitDir, "index", "sharedindex.*", "info/sparse-checkout")
	files.copyFrom(r.commonDir, "info/attributes")
	for name, content := range files {
		if strings.HasPrefix(name, "logs/") { // git pull logs its arguments
			files[name] = withoutCredentials(content)
		}
	}
	settings := r.user.settings(ctx)
	for _, s := range settings {
		// A URL with two colons in a row is a command line for a remote helper.
		if mirroredSetting().MatchString(s.key) && !strings.Contains(s.value, "::") {
			files["config"] += s.section()
		}
	}
	if err := files.write(dir); err != nil {
		return err
	}
	r.markFiltered(ctx, dir, settings)
	return ctx.Err()
}

// copyFrom adds the files of a git directory that match the globs, or lie in a directory that does.
func (files gitFiles) copyFrom(gitDir string, globs ...string) {
	source := os.DirFS(gitDir)
	for _, glob := range globs {
		matches, _ := fs.Glob(source, glob)
		for _, match := range matches {
			_ = fs.WalkDir(source, match, func(name string, _ fs.DirEntry, _ error) error {
				if content, err := fs.ReadFile(source, name); err == nil {
					files[name] = string(content)
				}
				return nil
			})
		}
	}
}

// A setting is one entry of git's configuration.
type setting struct{ key, value string }

func (g git) settings(ctx context.Context) (all []setting) {
	out, _ := g.run(ctx, "config", "-z", "--list")
	for _, record := range records(out) {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{key, value})
	}
	return all
}

// section writes the setting for a configuration file, less any credentials.
func (s setting) section() string {
	first, last := strings.Index(s.key, "."), strings.LastIndex(s.key, ".")
	header := s.key[:first]
	if first < last {
		header += ` "` + pathEscaper.Replace(withoutCredentials(s.key[first+1:last])) + `"`
	}
	return fmt.Sprintf("[%s]\n%s = \"%s\"\n", header, s.key[last+1:], pathEscaper.Replace(withoutCredentials(s.value)))
}

// filtersOff returns the flags that keep git from running the filters among the settings.
func filtersOff(settings []setting) (flags []string) {
	for _, s := range settings {
		if strings.HasPrefix(s.key, "filter.") {
			flags = append(flags, "-c", s.key+"=")
		}
	}
	return flags
}

// markFiltered has the index in dir take for unchanged those files of a filter, such as LFS, that the user
// has not touched. The copy has no filters, so git would compare their content with what the filter made of it.
func (r *Repo) markFiltered(ctx context.Context, dir string, settings []setting) {
	flags := filtersOff(settings)
	if len(flags) == 0 {
		return
	}
	const withFilter = ":(exclude,attr:!filter)"
	user := r.offline().withFlags(flags...)
	filtered, _ := user.listIndex(ctx, withFilter)
	if filtered == "" {
		return
	}
	out, _ := user.listIndex(ctx, "--modified", withFilter)
	modified := newPathSet(records(out))
	untouched := slices.DeleteFunc(records(filtered), modified.has)
	// If this fails, they show as modified.
	_, _ = r.store.git.in(dir).withEnv("GIT_DIR="+dir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, "index")).
		feed(ctx, strings.NewReader(strings.Join(untouched, "\x00")), "update-index", "--assume-unchanged", "-z", "--stdin")
}
