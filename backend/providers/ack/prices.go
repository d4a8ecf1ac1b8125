package ack

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// PriceList is the login's own: the currency follows the account's site, which only a call could tell.
func (p *provider) PriceList() string {
	login, err := p.currentLogin()
	if err != nil {
		return ""
	}
	return "ack-" + wire.Fingerprint(login.fingerprint(p.conn.Endpoint), login.file.path)
}

func (p *provider) Price(ctx context.Context, query backend.PriceQuery) (quote backend.Quote, err error) {
	if query.Spot {
		quote, err = p.spotPrice(ctx, query)
	} else {
		quote, err = p.listPrice(ctx, query)
	}
	switch {
	case refusedFor(err, "InstanceType", "PriceNotFound"), err == nil && quote.Hourly <= 0 && len(quote.ByZone) == 0:
		return backend.Quote{}, backend.Errorf(backend.KindNotFound, "ECS has no price for %s in %s", query.Type, query.Region)
	case err != nil:
		return backend.Quote{}, err
	case quote.Currency == "":
		return backend.Quote{}, backend.Errorf(backend.KindUnreachable, "ECS priced %s without a currency", query.Type)
	}
	return quote, nil
}

// Between them these suit every family. The newer ones take only the first.
var commonDisks = []string{"cloud_essd", "cloud_efficiency"}

// listPrice tries other disks where the pool's does not suit the type, since every pool shares the quote.
func (p *provider) listPrice(ctx context.Context, query backend.PriceQuery) (quote backend.Quote, err error) {
	first := cmp.Or(query.Disk, commonDisks[0])
	quote, err = p.priceWithDisk(ctx, query, first)
	for _, disk := range commonDisks {
		if disk != first && refusedFor(err, "Disk") {
			quote, err = p.priceWithDisk(ctx, query, disk)
		}
	}
	return quote, err
}

func (p *provider) priceWithDisk(ctx context.Context, query backend.PriceQuery, disk string) (backend.Quote, error) {
	reply, err := read[struct{ PriceInfo struct{ Price price } }](ctx, p.client, rpcCall(ecs, "DescribePrice", query.Region, map[string]string{
		"ResourceType": "instance", "InstanceType": query.Type, "PriceUnit": "Hour", "SystemDisk.Category": disk,
	}).expecting("PriceInfo"))
	return backend.Quote{Currency: reply.PriceInfo.Price.Currency, Hourly: reply.PriceInfo.Price.ofMachine()}, err
}

// price leaves out TradePrice, which is after the account's discounts.
type price struct {
	Currency      string
	OriginalPrice float64
	DetailInfos   struct{ DetailInfo []pricedPart }
}

type pricedPart struct {
	Resource      string
	OriginalPrice float64
}

// ofMachine is without the system disk, where the reply tells the two apart.
func (p price) ofMachine() float64 {
	parts := p.DetailInfos.DetailInfo
	if i := slices.IndexFunc(parts, func(part pricedPart) bool { return strings.EqualFold(part.Resource, "instanceType") }); i >= 0 {
		return parts[i].OriginalPrice
	}
	return p.OriginalPrice
}

type spotRow struct {
	ZoneID    string
	SpotPrice float64
	Timestamp instant
}

func (p *provider) spotPrice(ctx context.Context, query backend.PriceQuery) (backend.Quote, error) {
	list := rpcCall(ecs, "DescribeSpotPriceHistory", query.Region, map[string]string{
		"InstanceType": query.Type, "NetworkType": "vpc", "OSType": "linux",
	}).expecting("SpotPrices")
	quote, dated := backend.Quote{ByZone: map[string]float64{}}, map[string]time.Time{}
	err := wire.Pages(0, func(offset int) (int, error) {
		list.query["Offset"] = strconv.Itoa(offset)
		page, err := read[struct {
			Currency   string
			NextOffset int
			SpotPrices struct{ SpotPriceType []spotRow }
		}](ctx, p.client, list)
		quote.Currency = cmp.Or(quote.Currency, page.Currency)
		for _, row := range page.SpotPrices.SpotPriceType {
			if row.SpotPrice > 0 && row.ZoneID != "" && !row.Timestamp.Before(dated[row.ZoneID]) {
				quote.ByZone[row.ZoneID], dated[row.ZoneID] = row.SpotPrice, row.Timestamp.Time
			}
		}
		// How the last page is marked is not documented.
		if len(page.SpotPrices.SpotPriceType) == 0 || page.NextOffset <= offset {
			return 0, err
		}
		return page.NextOffset, err
	})
	return quote, err
}

const onSubscription = "its nodes are on subscription"

func billingOf(r *poolReply) backend.Billing {
	group := &r.Group
	var billing backend.Billing
	// Given several categories, ESS takes the first that suits a type, so none may rule a type out.
	if len(group.DiskChoices) < 2 {
		billing.Disk = string(group.DiskCategory)
	}
	isSet := func(number scalar) bool { return number != "" && number != "0" }
	isWindows := func(image scalar) bool { return strings.HasPrefix(strings.ToLower(string(image)), "win") }
	switch {
	case !r.scalable():
		billing.Unlisted = "its " + r.Info.Type + " nodes are not billed as ECS instances"
	case group.ChargeType == subscription:
		billing.Unlisted = onSubscription
	case slices.ContainsFunc([]scalar{group.ImageID, group.ImageType, group.Platform}, isWindows):
		billing.Unlisted = "its nodes run Windows"
	case isSpot(group.SpotStrategy) && (isSet(group.OnDemandBase) || isSet(group.OnDemandPercent)):
		billing.Unlisted = "it mixes spot and pay-as-you-go nodes"
	}
	return billing
}
