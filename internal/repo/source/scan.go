package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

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
func (v *view) scan(files []string, m *matcher, found func(name string, number int, line []byte)) error {
	var batches [][]string
	for start, i := 0, 1; i <= len(files); i++ {
		if i == len(files) || i-start == batchSize || parent(files[i]) != parent(files[start]) {
			batches, start = append(batches, files[start:i]), i
		}
	}
	declared := v.charsets(files...)
	var mu sync.Mutex
	inParallel(v.ctx, len(batches), func() func(int) {
		s := &scanner{raw: bufio.NewReaderSize(nil, chunkSize)}
		return func(job int) {
			v.eachOpen(batches[job], len(files) == 1, func(name string, file io.Reader) {
				s.scan(v.ctx, s.open(file, declared[name]), m, func(number int, line []byte) {
					mu.Lock()
					defer mu.Unlock()
					found(name, number, line)
				})
			})
		}
	})
	return v.ctx.Err()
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

// open returns a file's text. Only one with a declared encoding or a byte order mark pays for decoding.
func (s *scanner) open(file io.Reader, declared charset.Charset) *bufio.Reader {
	s.raw.Reset(file)
	first, _ := s.raw.Peek(1)
	mayHaveMark := len(first) == 1 && first[0] >= 0xEF
	if declared.Name == "" && !mayHaveMark {
		return s.raw
	}
	if s.text == nil {
		s.text = bufio.NewReaderSize(nil, chunkSize)
	}
	start, _ := s.raw.Peek(chunkSize)
	s.text.Reset(decoded(s.raw, declared.For(string(start))))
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
