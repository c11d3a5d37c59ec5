#include "comm/comm.h"

namespace mercer {

void run_together(Communicator* communicator, const std::function<void()>& work) {
  Comm(communicator).together(work);
}

}  // namespace mercer
