# Calls the public functions of R's packages for r.py: a line of JSON in, a line of JSON out.
#
# A peer's name is its package's, then a word. Given its arguments it returns `call`, which alone
# is timed, and `read`, which turns the call's value into matrices.

peers <- list(
  kerndwd_path = function(x, y, lambdas, gamma, eps) {
    kernel <- dwd_kernel(gamma)
    list(
      call = function() kerndwd::kerndwd(x, y, kernel, lambdas, eps = eps, maxit = 1e9),
      read = function(fit) list(intercept = fit$alpha[1, ], coef = t(fit$alpha[-1, , drop = FALSE]))
    )
  },
  kerndwd_cv = function(x, y, lambdas, gamma, fold, eps) {
    kernel <- dwd_kernel(gamma)
    list(
      call = function() {
        kerndwd::cv.kerndwd(x, y, kernel, lambdas, foldid = fold, eps = eps, maxit = 1e9)
      },
      read = function(cv) list(errors = cv$cvm)
    )
  },
  sdwd_path = function(x, y, lambdas, eps, l2 = 0) {
    list(
      call = function() {
        sdwd::sdwd(x, y, lambda = lambdas, lambda2 = l2, standardize = FALSE, eps = eps, maxit = 1e9)
      },
      read = function(fit) list(intercept = fit$b0, coef = t(as.matrix(fit$beta)))
    )
  },
  glmnet_cv = function(x, y, lambdas, fold) {
    family <- if (length(unique(y)) == 2) "binomial" else "multinomial"
    list(
      call = function() {
        glmnet::cv.glmnet(
          x, y, family = family, alpha = 0, lambda = lambdas, foldid = fold, standardize = FALSE
        )
      },
      read = function(cv) {
        rows <- t(sapply(c(coef(cv, s = "lambda.min")), as.numeric))
        list(lam = cv$lambda.min, intercept = rows[, 1], coef = rows[, -1, drop = FALSE])
      }
    )
  },
  glmnet_tuned = function(x, y) {
    family <- if (ncol(y) == 2) "cox" else "gaussian"
    y <- if (ncol(y) == 2) survival::Surv(y[, 1], y[, 2]) else y[, 1]
    set.seed(0)
    list(
      call = function() glmnet::cv.glmnet(x, y, family = family, alpha = 0),
      read = function(cv) list(lam = cv$lambda.min)
    )
  },
  glmnet_coxpath = function(x, y, lambdas, eps) {
    y <- survival::Surv(y[, 1], y[, 2])
    list(
      call = function() {
        glmnet::glmnet(
          x, y, "cox", lambda = lambdas, standardize = FALSE, cox.ties = "efron",
          control = list(thresh = eps, maxit = 1e8)
        )
      },
      read = function(fit) list(coef = t(as.matrix(fit$beta)))
    )
  },
  pamr_cv = function(x, y, thresholds, fold) {
    data <- list(x = t(x), y = factor(y))
    folds <- split(seq_along(y), fold)
    list(
      call = function() {
        pamr::pamr.cv(pamr::pamr.train(data, threshold = thresholds), data, folds = folds)
      },
      read = function(cv) list(errors = cv$error)
    )
  },
  rda_cv = function(x, y, gammas, fold) {
    x <- t(x)
    y <- y + 1
    folds <- split(seq_along(y), fold)
    list(
      call = function() {
        fit <- rda::rda(x, y, alpha = gammas, delta = 0, regularization = "R")
        rda::rda.cv(fit, x, y, folds = folds)
      },
      read = function(cv) list(errors = cv$cv.err / length(y))
    )
  },

  # The review's methods on one split: the test error at each value of a grid. Classes are 0 and 1.
  kerndwd_split = function(x, y, new_x, new_y, grid, standardize) {
    kernel <- kerndwd::vanilladot()
    on_grid(grid, new_y, function(lambda) {
      predict(kerndwd::kerndwd(x, y, kernel, lambda), kernel, x, new_x) > 0
    })
  },
  e1071_split = function(x, y, new_x, new_y, grid, standardize) {
    on_grid(grid, new_y, function(cost) {
      fit <- e1071::svm(x, factor(y), kernel = "linear", cost = cost, scale = standardize)
      predict(fit, new_x) == "1"
    })
  },
  glmnet_split = function(x, y, new_x, new_y, grid, standardize) {
    on_grid(grid, new_y, function(lambda) {
      predict(glmnet::glmnet(x, y, "binomial", lambda = lambda, standardize = standardize), new_x) > 0
    })
  },
  fastAdaboost_split = function(x, y, new_x, new_y, grid, standardize) {
    training <- data.frame(x, y = factor(y))
    test <- data.frame(new_x)
    on_grid(grid, new_y, function(trees) {
      predict(fastAdaboost::adaboost(y ~ ., training, trees), test)$class == "1"
    })
  },
  pamr_transfer = function(x, y, new_x) {
    calls_of(function() {
      data <- list(x = t(x), y = factor(y))
      equal <- rep(1 / nlevels(data$y), nlevels(data$y))
      fit <- pamr::pamr.train(data, prior = equal)
      cv <- pamr::pamr.cv(fit, data, nfold = 5)
      errors <- sapply(cv$yhat, function(called) mean(tapply(called != data$y, data$y, mean)))
      pamr::pamr.predict(fit, t(new_x), max(cv$threshold[errors == min(errors)]))
    })
  },
  glmnet_nested = function(x, y, fold, new_x) {
    list(
      call = function() {
        weights <- length(y) / (2 * tabulate(y + 1)[y + 1])
        fit <- glmnet::cv.glmnet(x, y, weights, foldid = fold, family = "binomial", alpha = 0.5)
        as.numeric(predict(fit, new_x, s = "lambda.min", type = "class"))
      },
      read = function(calls) list(calls = calls)
    )
  },
  glmnet_transfer = function(x, y, new_x) {
    calls_of(function() elastic_net(x, y, new_x, "class"))
  },
  glmnet_probabilities = function(x, y, new_x) {
    set.seed(0)
    list(
      call = function() matrix(elastic_net(x, y, new_x, "response"), nrow(new_x)),
      read = function(p) list(p = if (ncol(p) == 1) cbind(1 - p, p) else p)
    )
  },
  e1071_transfer = function(x, y, new_x) {
    calls_of(function() {
      fit <- e1071::svm(x, factor(y), kernel = "linear", class.weights = "inverse", scale = FALSE)
      predict(fit, new_x)
    })
  },
  ranger_transfer = function(x, y, new_x) {
    colnames(x) <- colnames(new_x) <- paste0("g", seq_len(ncol(x)))
    calls_of(function() {
      forest <- ranger::ranger(x = x, y = factor(y), case.weights = balanced(y), num.threads = 1)
      predict(forest, new_x, num.threads = 1)$predictions
    })
  },
  switchBox_transfer = function(x, y, new_x) {
    colnames(x) <- colnames(new_x) <- paste0("g", seq_len(ncol(x)))
    calls_of(function() {
      votes <- apply(combn(unique(y), 2), 2, function(pair) {  # it takes two classes at a time
        rule <- switchBox::SWAP.KTSP.Train(t(x[y %in% pair, ]), factor(y[y %in% pair]))
        as.character(switchBox::SWAP.KTSP.Classify(t(new_x), rule))
      })
      apply(votes, 1, function(own) names(which.max(table(own))))
    })
  }
)

balanced <- function(y) length(y) / tabulate(y + 1)[y + 1] / (max(y) + 1)

elastic_net <- function(x, y, new_x, type) {
  family <- if (max(y) == 1) "binomial" else "multinomial"
  cv <- glmnet::cv.glmnet(x, y, balanced(y), family = family, alpha = 0.5, nfolds = 5)
  predict(cv, new_x, s = "lambda.min", type = type)
}

calls_of <- function(classify) {
  set.seed(0)
  list(call = classify, read = function(calls) list(calls = as.numeric(as.character(calls))))
}

dwd_kernel <- function(gamma) if (is.null(gamma)) kerndwd::vanilladot() else kerndwd::rbfdot(gamma)

on_grid <- function(grid, truth, classify) {
  list(
    call = function() sapply(grid, function(value) mean(classify(value) != truth)),
    read = function(errors) list(errors = errors)
  )
}

package_of <- function(name) sub("_.*", "", name)

reply <- function(...) {
  sink()
  cat(jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
  sink(nullfile())  # some peers print their progress
}

describe <- function() {
  versions <- sapply(unique(package_of(names(peers))), function(package) {
    paste(package, tryCatch(format(packageVersion(package)), error = function(e) "absent"))
  })
  blas <- basename(extSoftVersion()[["BLAS"]])
  reply(about = sprintf("R %s on %s: %s", getRversion(), blas, paste(versions, collapse = ", ")))
}

serve <- function(request) {
  if (!requireNamespace(package_of(request$name), quietly = TRUE)) {
    return(reply(unavailable = "absent"))
  }
  path <- function(name) file.path(request$directory, name)
  matrices <- Map(
    function(name, shape) matrix(readBin(path(name), "double", prod(shape)), shape[1]),
    names(request$matrices), request$matrices
  )
  peer <- do.call(peers[[request$name]], c(matrices, request$arguments))
  gc()
  reply(started = TRUE)
  used <- system.time(for (i in seq_len(request$loops)) value <- peer$call(), gcFirst = FALSE)
  seconds <- if (request$cpu_clock) used[["user.self"]] + used[["sys.self"]] else used[["elapsed"]]
  output <- lapply(peer$read(value), as.matrix)
  for (name in names(output)) writeBin(as.double(output[[name]]), path(paste0(name, ".out")))
  reply(seconds = seconds / request$loops, shapes = lapply(output, dim))
}

options(warn = -1)
sink(nullfile())
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- jsonlite::fromJSON(line)
  if (is.null(request)) describe() else serve(request)
}
