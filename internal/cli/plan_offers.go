package cli

import (
	"io"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

func drawOffers(to io.Writer, offers *fleet.Offers) {
	if len(offers.Subnets) > 0 {
		line(to, "Subnets, for --subnets:")
		table(to, backend.Map(offers.Subnets, func(subnet backend.Subnet) []string {
			return []string{"      " + subnet.ID, subnet.Zone, subnet.Room(), offers.Caveat(subnet), subnet.Name}
		}))
	}
	if len(offers.Types) > 0 {
		line(to, "Similar types, for --instance-types:")
		table(to, backend.Map(offers.Types, func(offer fleet.TypeOffer) []string {
			return []string{"      " + offer.Name, backend.Hourly(offer.Cost), offer.Size(), strings.Join(offer.Zones, " ")}
		}))
	}
	if offers.Err != nil {
		line(to, "Other subnets and types could not all be listed: %s", offers.Err)
	}
}

type offersRow struct {
	Subnets []subnetOfferRow `json:"subnets"`
	Types   []typeOfferRow   `json:"types"`
	Error   *string          `json:"error"`
}

type subnetOfferRow struct {
	ID            string        `json:"id"`
	Name          *string       `json:"name"`
	Zone          string        `json:"zone"`
	FreeAddresses backend.Count `json:"freeAddresses"`
	Public        bool          `json:"public"`
	// OnlyOtherTypes is true where none of the original's types could start.
	OnlyOtherTypes bool `json:"onlyOtherTypes"`
}

type typeOfferRow struct {
	Name      string   `json:"name"`
	CPUs      int      `json:"cpus"`
	MemoryMiB int      `json:"memoryMiB"`
	GPUs      int      `json:"gpus"`
	Zones     []string `json:"zones"`
	Cost      *costRow `json:"cost"`
}

func rowOfOffers(offers *fleet.Offers) *offersRow {
	row := &offersRow{
		Subnets: backend.Map(offers.Subnets, func(subnet backend.Subnet) subnetOfferRow {
			return subnetOfferRow{subnet.ID, orNull(subnet.Name), subnet.Zone, subnet.FreeAddresses, subnet.Public, offers.Caveat(subnet) != ""}
		}),
		Types: backend.Map(offers.Types, func(offer fleet.TypeOffer) typeOfferRow {
			return typeOfferRow{offer.Name, offer.CPUs, offer.MemoryMiB, offer.GPUs, slices.Clone(offer.Zones), rowOfCost(offer.Cost)}
		}),
	}
	if offers.Err != nil {
		row.Error = new(offers.Err.Error())
	}
	return row
}
