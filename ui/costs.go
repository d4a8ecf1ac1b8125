package ui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/views"
)

// readCosts fills in a plan that is already on screen, and stops once that is confirmed.
func (m *model) readCosts(open *dialog, plan *ops.Plan) tea.Cmd {
	if !plan.Priced() {
		return nil
	}
	open.stopPricing()
	ctx, stop := context.WithCancel(open.ctx)
	open.stopPricing = stop
	return background(ctx, readLimit, func(ctx context.Context) tea.Msg {
		costs := m.options.Ops.Costs(ctx, plan)
		if ctx.Err() != nil {
			return nil
		}
		return forDialog{open.id, views.CostsRead{Plan: plan, Costs: costs}}
	})
}

// readForClone is [dialog.read] for the clone form, above which a plan may be open.
func (m *model) readForClone(work func(context.Context) tea.Msg) tea.Cmd {
	for _, open := range m.dialogs {
		if shows[*views.CloneForm](open) {
			return open.read(work)
		}
	}
	return nil
}

func (m *model) readOffers(asked views.ReadOffers) tea.Cmd {
	return m.readForClone(func(ctx context.Context) tea.Msg {
		return views.OffersRead{ReadOffers: asked, Offers: m.options.Fleet.Offers(ctx, asked.Pool, backend.NewPool{Spot: asked.Spot})}
	})
}

func (m *model) priceOffers(asked views.PriceOffers) tea.Cmd {
	return m.readForClone(func(ctx context.Context) tea.Msg {
		return views.OffersRead{ReadOffers: asked.ReadOffers, Offers: m.options.Fleet.PriceOffers(ctx, asked.Offers), Priced: true}
	})
}
