# Writes this folder's gehan.* and typed.* files. Run it here, with the package haven installed.
library(haven)
gehan <- read.csv("../../adequacy/datasets/gehan.csv", stringsAsFactors = TRUE)
write_dta(gehan, "gehan.dta")
write_sav(gehan, "gehan.sav")
saveRDS(gehan, "gehan.rds")
model <- list(call = quote(f(x)), coefficients = c(a = 1))
other <- data.frame(x = 1:3)
save(model, gehan, other, file = "gehan.rda", compress = "xz")
gehan$treat <- as.character(gehan$treat)
write_xpt(gehan, "gehan.xpt", name = "GEHAN")
write_sas(gehan, "gehan.sas7bdat")

typed <- tibble::tibble(
  id = as.Date("2021-01-01") + rep(0:4, each = 2),
  arm = labelled(rep(c(2, 1), 5), c(placebo = 1, drug = 2)),
  y = labelled_spss(c(5, 3, 7, 4, 6, 2, 9, 8, 555, 1), c(refused = 555), na_values = 555),
  end = id + c(5, 3, 7, 4, 6, 2, 9, 8, NA, 1),
  took = hms::hms(hours = 24 * c(5, 3, 7, 4, 6, 2, 9, 8, NA, 1)),
  alive = labelled(c(1, 0, 0, 0, 1, 0, 0, 0, 0, 0), c(dead = 0, alive = 1)),
  better = labelled(c(1, 2, 1, 1, 2, 2, 1, 2, NA, 1), c(yes = 1, no = 2)),
  dose = labelled(rep(c(2, 1, 2, 1, 1), each = 2), c(low = 1, high = 2))
)
write_sav(typed, "typed.sav")
saveRDS(typed, "typed.rds")
typed$y <- labelled(c(5, 3, 7, 4, 6, 2, 9, 8, tagged_na("a"), 1), c(refused = tagged_na("a")))
write_dta(typed, "typed.dta")
