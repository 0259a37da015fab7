package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/editorconfig/editorconfig-core-go/v2"

	"bungyo/internal/base/disk"
	"bungyo/internal/repo/charset"
)

const maxEditorConfig = 1 << 20

// Charsets returns the encodings other than UTF-8 that git's attributes or else EditorConfig declare for these paths.
// Only the user's checkout is asked, so a change cannot declare how it is to be read in its own review.
func (r *Repo) Charsets(ctx context.Context, paths ...string) map[string]charset.Charset {
	names := r.attributes(ctx, paths, "working-tree-encoding", "encoding")
	configs := &editorConfigs{CachedParser: editorconfig.NewCachedParser(), files: map[string]*editorconfig.Editorconfig{}}
	visited := map[string]bool{}
	declared := map[string]charset.Charset{}
	for _, name := range paths {
		// Most repositories need not match each file: the first of a directory shows that all is UTF-8.
		mayDeclare := configs.legacy || !visited[path.Dir(name)]
		if names[name] == "" && mayDeclare {
			visited[path.Dir(name)] = true
			names[name] = configs.charset(filepath.Join(r.root, name))
		}
		if names[name] != "" {
			declared[name] = charset.Named(names[name])
		}
	}
	return declared
}

// Storable reports whether git can convert content from the path's working-tree-encoding.
// Git goes by the standards, while x/text also has what Windows adds to them, such as ① in Shift_JIS.
func (r *Repo) Storable(ctx context.Context, name string, content []byte) bool {
	_, err := r.storing().withFlags(filtersOff(r.user.settings(ctx))...).hashObject(ctx, string(content), "--path="+name)
	return err == nil
}

// attributes returns, for each path that has one of these attributes, the value of the first.
func (r *Repo) attributes(ctx context.Context, paths []string, attributes ...string) map[string]string {
	values := map[string]string{}
	if len(paths) == 0 {
		return values
	}
	// Git is given no index. It would expand a sparse one, and write to the user's objects as it does.
	noIndex := "GIT_INDEX_FILE=" + filepath.Join(r.options.StateDir, "no-index")
	out, _ := r.user.withEnv("GIT_FLUSH=0", noIndex).feed(ctx, strings.NewReader(strings.Join(paths, "\x00")),
		append([]string{"check-attr", "-z", "--stdin"}, attributes...)...)
	for record := range slices.Chunk(records(out), 3) { // path, attribute, value
		if value := record[len(record)-1]; value != "unspecified" && value != "unset" && values[record[0]] == "" {
			values[record[0]] = value
		}
	}
	return values
}

// editorConfigs reads each .editorconfig once, and only if it is a regular file: a repository can link it to a device.
type editorConfigs struct {
	*editorconfig.CachedParser
	files  map[string]*editorconfig.Editorconfig
	legacy bool // one of them declares something other than UTF-8
}

// ParseIniGraceful implements [editorconfig.Parser].
func (e *editorConfigs) ParseIniGraceful(name string) (config *editorconfig.Editorconfig, warning, err error) {
	config, known := e.files[name]
	if !known {
		config, _, _ = editorconfig.ParseGraceful(bytes.NewReader(disk.Head(name, maxEditorConfig, 0)))
		e.files[name] = config
	}
	if config == nil {
		return nil, nil, fs.ErrNotExist
	}
	for _, section := range config.Definitions {
		e.legacy = e.legacy || charset.Named(section.Raw["charset"]).Name != ""
	}
	return config, nil, nil
}

func (e *editorConfigs) charset(file string) string {
	definition, _, err := (&editorconfig.Config{Parser: e}).LoadGraceful(file)
	if err != nil {
		return ""
	}
	return definition.Raw["charset"]
}
