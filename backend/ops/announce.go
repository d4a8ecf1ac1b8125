package ops

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

const (
	// postLimit leaves time to give the warning within five seconds.
	postLimit = 4 * time.Second
	// newsFor is how long after its end a batch is still worth posting.
	newsFor = 24 * time.Hour
)

// Notifier tells a team's chat of the batches that end. Its errors hold no secret.
type Notifier interface {
	// Name tells it from the notifiers of other configs.
	Name() string
	// Check says, without a call, why it cannot post.
	Check() error
	// Post takes a batch's operations, followed by the targets that it left out, and the places that it could not read.
	Post(ctx context.Context, operations []store.Operation, unread []string) error
}

// Posting is how the post of a batch went.
type Posting struct {
	Batch string
	Err   error
}

func (p Posting) String() string {
	if p.Err == nil {
		return "batch " + p.Batch + " was posted to chat"
	}
	return fmt.Sprintf("batch %s was not posted to chat: %v", p.Batch, p.Err)
}

// Posted receives when [Runner.TakePostings] has some. It is meant for a single reader.
func (r *Runner) Posted() <-chan struct{} { return r.posted }

// TakePostings gives each posting once. After [Runner.Close] no more come.
func (r *Runner) TakePostings() []Posting {
	r.mu.Lock()
	defer r.mu.Unlock()
	postings := r.postings
	r.postings = nil
	return postings
}

func (r *Runner) notePosting(batch string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.postings = append(r.postings, Posting{batch, err})
	r.posted.Notify()
}

// announce leaves word that a batch is to be posted, for whichever process sees it end.
func (r *Runner) announce(batch string, plan *Plan, said Confirmation) {
	if r.Notifier == nil {
		return
	}
	announcement := store.Announcement{
		To: r.Notifier.Name(), Warnings: Sentences(plan.Warnings), Unread: backend.Map(fleet.Causes(plan.Unread), fleet.Cause.Places),
	}
	for _, step := range plan.Steps {
		if !step.Goes(said.Force) {
			announcement.LeftOut = append(announcement.LeftOut, step.Unstarted(r.actor, said.Force))
		}
	}
	if err := r.store.Announce(batch, announcement); err != nil {
		r.notePosting(batch, err)
	}
}

// postIfLast follows the release of each operation. Every one is journaled before
// it is released, so the last of a batch, in whichever process, finds them all ended.
func (r *Runner) postIfLast(released *entry) {
	if r.Notifier == nil {
		return
	}
	r.mu.Lock()
	last := true
	for id := range r.tickets {
		last = last && r.shown[id].Batch != released.op.Batch
	}
	r.mu.Unlock()
	if last {
		r.post(released.op.Batch, released.ticket.step != nil)
	}
}

// postLeftovers is for the batches whose end was seen by a process that could not post, or that died first.
func (r *Runner) postLeftovers() {
	if r.Notifier == nil || r.Notifier.Check() != nil {
		return
	}
	batches := r.store.Unposted()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, batch := range batches {
		if r.life.Err() == nil {
			r.work.Go(func() { r.post(batch, false) })
		}
	}
}

// post takes the announcement first, and tries once: a lost answer must not make two posts.
func (r *Runner) post(batch string, beganHere bool) {
	announcement, found := r.store.Announcement(batch)
	if !found || announcement.To != r.Notifier.Name() {
		return
	}
	operations, err := r.store.Operations(store.Query{Batch: batch})
	if err != nil || slices.ContainsFunc(operations, func(o store.Operation) bool { return o.Outcome == store.Running }) {
		return
	}
	if err := r.Notifier.Check(); err != nil && !beganHere {
		r.notePosting(batch, err) // and it is left for a run that has what this one lacks
		return
	}
	isNews := slices.ContainsFunc(operations, func(o store.Operation) bool { return time.Since(o.Ended) < newsFor })
	if !r.store.TakeAnnouncement(batch) || !isNews {
		return
	}
	slices.Reverse(operations)
	operations = append(operations, announcement.LeftOut...)
	for i := range operations {
		operations[i].Warnings = append(operations[i].Warnings, announcement.Warnings...)
	}
	// A run that is told to stop still says what it did.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.life), postLimit)
	defer cancel()
	r.notePosting(batch, r.Notifier.Post(ctx, operations, announcement.Unread))
}
