package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"bungyo/internal/repo/charset"
)

const (
	chunkSize = 1 << 20 // a line longer than this is searched in pieces
	batchSize = 256     // files of one directory that one worker takes at a time
)

// inParallel does jobs 0 to n-1 on every core, until ctx ends. Each worker gets its function from newWorker.
func inParallel(ctx context.Context, n int, newWorker func() func(job int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), 8) {
		wg.Go(func() {
			do := newWorker()
			for job := int(next.Add(1)) - 1; job < n && ctx.Err() == nil; job = int(next.Add(1)) - 1 {
				do(job)
			}
		})
	}
	wg.Wait()
}

// scan calls found for each matching line of files, one call at a time but in no fixed order.
// It returns the text files that are not UTF-8 and have no encoding declared.
func (v *view) scan(files []string, m *matcher, found func(name string, number int, line []byte)) (undeclared []string, err error) {
	var mu sync.Mutex
	search := func(s *scanner, name string, text *bufio.Reader) {
		s.scan(v.ctx, text, m, func(number int, line []byte) {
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
	v.eachFile(files, len(files) == 1, func(s *scanner, name string, start []byte) {
		if len(start) < chunkSize && charset.Plain(start) {
			search(s, name, s.raw)
		} else {
			note(&others, name)
		}
	})
	slices.Sort(others)
	declared := v.charsets(others...)
	v.eachFile(others, len(files) == 1, func(s *scanner, name string, start []byte) {
		encoding := declared[name].For(string(start))
		wholeLines := start[:bytes.LastIndexByte(start, '\n')+1]
		if encoding.Name == "" && !binary(start) && !utf8.Valid(wholeLines) {
			note(&undeclared, name)
		}
		search(s, name, s.decoded(start, encoding))
	})
	return undeclared, v.ctx.Err()
}

// eachFile has a scanner begin to read each file, on every core.
func (v *view) eachFile(files []string, alone bool, use func(s *scanner, name string, start []byte)) {
	var batches [][]string
	for start, i := 0, 1; i <= len(files); i++ {
		if i == len(files) || i-start == batchSize || parent(files[i]) != parent(files[start]) {
			batches, start = append(batches, files[start:i]), i
		}
	}
	inParallel(v.ctx, len(batches), func() func(int) {
		s := &scanner{raw: bufio.NewReaderSize(nil, chunkSize)}
		return func(job int) {
			v.eachOpen(batches[job], alone, func(name string, file io.Reader) {
				s.raw.Reset(file)
				start, _ := s.raw.Peek(chunkSize)
				use(s, name, start)
			})
		}
	})
}

func parent(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// eachOpen opens the files of one directory that may be served. Checking the directory
// once and then following no link is what makes it cheap. A file that is alone may be a link.
func (v *view) eachOpen(files []string, alone bool, use func(name string, file io.Reader)) {
	var p place
	var err error
	var target string
	if alone {
		p, err = v.locate(files[0])
		target = path.Base(p.rel)
		p.rel = path.Dir(p.rel)
	} else {
		p, err = v.locate(path.Dir(files[0]))
	}
	if err != nil {
		return
	}
	dir, err := openDir(p.root, p.rel)
	if err != nil {
		return
	}
	defer dir.Close()
	for _, name := range files {
		base := cmp.Or(target, path.Base(name))
		targetForbidden := p.rel != p.name && v.forbidden(path.Join(p.rel, base)) != nil
		if v.forbidden(name) != nil || targetForbidden {
			continue
		}
		if file, _, err := openAt(dir, base); err == nil {
			use(name, file)
			file.Close()
		}
	}
}

// A scanner holds one worker's buffers.
type scanner struct {
	raw, text *bufio.Reader
	lower     []byte
}

// decoded returns the file's text. Only one with a declared encoding or a byte order mark pays for decoding.
func (s *scanner) decoded(start []byte, encoding charset.Charset) *bufio.Reader {
	if encoding.Name == "" && !bytes.HasPrefix(start, []byte("\ufeff")) {
		return s.raw
	}
	if s.text == nil {
		s.text = bufio.NewReaderSize(nil, chunkSize)
	}
	s.text.Reset(decoded(s.raw, encoding))
	return s.text
}

func (s *scanner) scan(ctx context.Context, r *bufio.Reader, m *matcher, found func(number int, line []byte)) {
	reported := 0
	for number := 1; ctx.Err() == nil; {
		chunk, err := r.Peek(chunkSize)
		if number == 1 && binary(chunk) {
			return
		}
		if end := bytes.LastIndexByte(chunk, '\n'); err == nil && end >= 0 {
			chunk = chunk[:end+1]
		}
		counted := 0
		for start, line := range m.lines(chunk, &s.lower) {
			number += bytes.Count(chunk[counted:start], newline)
			counted = start
			if number > reported {
				reported = number
				found(number, line)
			}
		}
		if err != nil {
			return
		}
		number += bytes.Count(chunk[counted:], newline)
		_, _ = r.Discard(len(chunk))
	}
}

var newline = []byte{'\n'}
