package outline

import (
	"context"
	"path"
	"sync"
)

// The most source text whose outlines a Cache keeps.
const maxCached = 8 << 20

// A Cache remembers outlines by content, so it is never stale. Its zero value is
// ready, and it is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	files map[cacheKey]*File
	size  int
}

type cacheKey struct{ extension, text string }

// Parse returns the outline of source, whose lines end in LF. The name gives its language.
func (c *Cache) Parse(ctx context.Context, name, source string) *File {
	key := cacheKey{path.Ext(name), source}
	c.mu.Lock()
	f := c.files[key]
	c.mu.Unlock()
	if f != nil {
		return f
	}
	f = Parse(ctx, name, source)
	if ctx.Err() != nil {
		return f
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files == nil || c.size+len(source) > maxCached {
		c.files = map[cacheKey]*File{}
		c.size = 0
	}
	c.files[key] = f
	c.size += len(source)
	return f
}
