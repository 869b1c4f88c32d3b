@rem `npm start` uses exec so that a signal sent to npm reaches the gateway. This stands in for it on Windows.
@%*
