package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

const journalEventsShown = 50

// Document is the cloud's own JSON for a pool or cluster, with secrets masked.
func (f *Fleet) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	api, err := f.APIOf(ref)
	if err != nil {
		return nil, err
	}
	return api.Document(ctx, ref)
}

// Events merges the cloud's account of a pool with the journal's, newest
// first. If one cannot be read, the other comes with the error.
func (f *Fleet) Events(ctx context.Context, pool *backend.Pool) ([]backend.Event, error) {
	api, err := f.APIOf(pool.Ref)
	if err != nil {
		return nil, err
	}
	var events []backend.Event
	if historian, ok := api.(backend.Historian); ok {
		events, err = historian.Events(ctx, *pool)
	}
	operations, journalErr := f.store.Operations(store.Query{Pool: store.KeyOf(pool), Limit: journalEventsShown})
	for _, operation := range operations {
		events = append(events, backend.Event{
			At: operation.At, Origin: "pooldeck", Status: string(operation.Outcome), Failed: operation.Outcome == store.Failed,
			Summary: fmt.Sprintf("%s by %s: %s", operation.Action, operation.Actor, operation.Summary),
			Detail:  cmp.Or(operation.Error, operation.Reason),
		})
	}
	slices.SortStableFunc(events, func(a, b backend.Event) int { return b.At.Compare(a.At) })
	return events, errors.Join(err, journalErr)
}

// Export writes a pool as code, and says what it had to leave out.
func (f *Fleet) Export(ctx context.Context, ref backend.Ref) (file []byte, omitted []string, err error) {
	api, err := f.APIOf(ref)
	if err != nil {
		return nil, nil, err
	}
	pool, err := f.ReadPool(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	exporter, ok := api.(backend.Exporter)
	reason := pool.Rules.WhyNot(backend.Export)
	if reason != "" || !ok {
		return nil, nil, backend.Errorf(backend.KindUnsupported, "%s", cmp.Or(reason, "this source has no form to export to"))
	}
	file, omitted, err = exporter.Export(ctx, *pool)
	if pool.Suspended() {
		omitted = append(omitted, "the sizes it had before it was suspended")
	}
	return file, omitted, err
}

// TakesTemplates reports whether pools can be made in a source from a template.
func (f *Fleet) TakesTemplates(name string) bool {
	source, err := f.source(name)
	if err != nil {
		return false
	}
	_, ok := source.Provider.(backend.TemplateReader)
	return ok
}
