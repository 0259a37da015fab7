package delegation

import "context"

// An aside is work that goes on while the models take their turns. It must not use the delegation's record.
type aside[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	value  T
	err    error
}

func startAside[T any](ctx context.Context, work func(context.Context) (T, error)) *aside[T] {
	ctx, cancel := context.WithCancel(ctx)
	a := &aside[T]{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(a.done)
		defer cancel()
		a.value, a.err = work(ctx)
	}()
	return a
}

// wait returns the work's result. If ctx ends first, the work is stopped.
func (a *aside[T]) wait(ctx context.Context) (T, error) {
	defer context.AfterFunc(ctx, a.cancel)()
	<-a.done
	return a.value, a.err
}

func (a *aside[T]) finished() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (a *aside[T]) stop() {
	a.cancel()
	<-a.done
}
