package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/repo/charset"
)

const (
	chunkSize = 1 << 20 // a line longer than this is searched in pieces
	batchSize = 256     // files of one directory that one worker takes at a time
)

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, chunkSize) }}

// scan calls found for each matching line of files, one call at a time but in no fixed order.
// It returns the text files that are not UTF-8 and have no encoding declared.
func (v *view) scan(files []string, m *matcher, found func(name string, number int, line []byte)) (undeclared []string, err error) {
	var mu sync.Mutex
	search := func(name string, text *bufio.Reader) {
		m.scan(v.ctx, text, func(number int, line []byte) {
			mu.Lock()
			defer mu.Unlock()
			found(name, number, line)
		})
	}
	note := func(list *[]string, name string) {
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, name)
	}
	// Asking for a file's encoding takes longer than searching it, so the ASCII files go first, without.
	var others []string
	v.eachFile(files, len(files) == 1, func(name string, file *bufio.Reader, start []byte) {
		if len(start) < chunkSize && charset.Plain(start) {
			search(name, file)
		} else {
			note(&others, name)
		}
	})
	slices.Sort(others)
	declared := v.charsets(others...)
	v.eachFile(others, len(files) == 1, func(name string, file *bufio.Reader, start []byte) {
		encoding := declared[name].For(string(start))
		wholeLines := start[:bytes.LastIndexByte(start, '\n')+1]
		if encoding.Name == "" && !binary(start) && !utf8.Valid(wholeLines) {
			note(&undeclared, name)
		}
		if encoding.Name != "" || bytes.HasPrefix(start, []byte("\ufeff")) {
			text := readers.Get().(*bufio.Reader)
			defer readers.Put(text)
			text.Reset(decoded(file, encoding))
			file = text
		}
		search(name, file)
	})
	return undeclared, v.ctx.Err()
}

// A fileUser is given an open file, and its first chunk.
type fileUser func(name string, file *bufio.Reader, start []byte)

// eachFile opens the files on every core.
func (v *view) eachFile(files []string, alone bool, use fileUser) {
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for start, i := 0, 1; i <= len(files); i++ {
		if i == len(files) || i-start == batchSize || parent(files[i]) != parent(files[start]) {
			batch := files[start:i]
			workers.Go(func() error {
				v.eachOpen(batch, alone, use)
				return nil
			})
			start = i
		}
	}
	_ = workers.Wait()
}

func parent(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// eachOpen opens the files of one directory that may be served. Checking the directory
// once and then following no link is what makes it cheap. A file that is alone may be a link.
func (v *view) eachOpen(files []string, alone bool, use fileUser) {
	p, err := v.locate(path.Dir(files[0]))
	var target string
	if alone {
		p, err = v.locate(files[0])
		p.rel, target = path.Dir(p.rel), path.Base(p.rel)
	}
	if err != nil || v.ctx.Err() != nil {
		return
	}
	dir, err := openDir(p.root, p.rel)
	if err != nil {
		return
	}
	defer dir.Close()
	reader := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	for _, name := range files {
		base := cmp.Or(target, path.Base(name))
		targetForbidden := p.rel != p.name && v.forbidden(path.Join(p.rel, base)) != nil
		if v.forbidden(name) != nil || targetForbidden {
			continue
		}
		if file, _, err := openAt(dir, base); err == nil {
			reader.Reset(file)
			start, _ := reader.Peek(chunkSize)
			use(name, reader, start)
			file.Close()
		}
	}
}

func (m *matcher) scan(ctx context.Context, r *bufio.Reader, found func(number int, line []byte)) {
	reported := 0
	for number := 1; ctx.Err() == nil; {
		chunk, err := r.Peek(chunkSize)
		if number == 1 && binary(chunk) {
			return
		}
		if end := bytes.LastIndexByte(chunk, '\n'); err == nil && end >= 0 {
			chunk = chunk[:end+1]
		}
		m.lines(chunk, func(index int, line []byte) {
			if number+index > reported {
				reported = number + index
				found(reported, line)
			}
		})
		if err != nil {
			return
		}
		number += bytes.Count(chunk, []byte("\n"))
		_, _ = r.Discard(len(chunk))
	}
}
